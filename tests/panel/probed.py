"""The program, with one more route that counts what its panel holds on to."""

import asyncio
import gc
import sys

import psutil
from nicegui import Client, ui

from tools import cli
from ui import server
from ui.api import add_api


def add_api_and_probe(app, commands):
    add_api(app, commands)

    @app.get("/probe", include_in_schema=False)
    async def probe():
        Client.prune_instances(client_age_threshold=0)  # as NiceGUI does itself, a minute later
        gc.collect()
        # With no Python loop, so that no thread runs while its half-built tuple is held here.
        kinds = list(map(type, gc.get_objects()))
        return {
            "pages": kinds.count(Client),
            "timers": kinds.count(ui.timer),
            "tasks": len(asyncio.all_tasks()),
            "sockets": len(psutil.Process().net_connections()),
            "listeners": len(commands.controller.listeners),
            "blocks": sys.getallocatedblocks(),
        }


server.add_api = add_api_and_probe
cli.main()
