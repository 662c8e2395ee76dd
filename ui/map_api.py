"""The API's route for the 3D map."""

from __future__ import annotations

import asyncio

from fastapi import APIRouter, HTTPException, Response

from behaviors.mapping.room_map import RoomMap
from controller.commands import Commands

PLY_PATH = "/api/map.ply"


def map_routes(commands: Commands) -> APIRouter:
    routes, store = APIRouter(), commands.controller.board.store

    @routes.get(PLY_PATH, response_class=Response)
    async def map_ply() -> Response:
        """The occupied voxels, as coloured points."""
        if not (content := await store.room_map.content()):
            raise HTTPException(404, "There is no map yet.")
        ply = await asyncio.to_thread(lambda: RoomMap.from_bytes(content).to_ply())
        return Response(ply, headers={"Cache-Control": "no-store"}, media_type="application/octet-stream")

    return routes
