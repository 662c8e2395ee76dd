"""The routes for checking the machine."""

from typing import Annotated

from fastapi import APIRouter, Body, HTTPException
from fastapi.responses import FileResponse
from nicegui import app

from controller import hardware_tests
from controller.commands import Commands
from controller.loan import Kind, Terms

from .auditor import Audit, Auditor
from .metrics import metrics_routes
from .trends import Trends


def system_routes(commands: Commands) -> APIRouter:
    routes = APIRouter()
    routes.include_router(metrics_routes(commands.controller))
    app.state.auditor = Auditor(commands.controller)
    app.state.trends = Trends(commands.controller)  # kept whether or not a page is open
    app.on_startup(app.state.trends.keep)

    @routes.get("/api/audit")
    async def audit() -> Audit:
        """As `egg-controller audit`."""
        return await app.state.auditor.audit()

    @routes.put("/api/loan")
    async def borrow(kinds: Annotated[list[Kind], Body(embed=True, max_length=3)]) -> Terms:
        """Borrow these devices and return any others. They come back 5 s after the last such request."""
        return await commands.lend(kinds)

    @routes.get("/api/hwtest/junit.xml", response_class=FileResponse)
    def junit() -> FileResponse:
        """The JUnit report of the last hardware tests."""
        if not (
            path := hardware_tests.folder(commands.settings.data_dir) / hardware_tests.JUNIT_FILE
        ).exists():
            raise HTTPException(404, "No hardware tests have run to their end.")
        return FileResponse(path, filename=path.name, headers={"Cache-Control": "no-store"})

    return routes
