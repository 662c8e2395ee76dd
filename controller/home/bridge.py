"""The HTTP event bridge: one JSON object to a POST."""

from __future__ import annotations

import asyncio
import contextlib
import uuid
from collections.abc import AsyncIterator, Callable
from dataclasses import asdict

from config.home import BridgeSettings, secret
from models.remote.service import PROBE_EVERY_SECONDS, Service

from .news import EndedTurn, News, Status, until_one_ends


@contextlib.asynccontextmanager
async def _answering(settings: BridgeSettings) -> AsyncIterator[Service]:
    key = secret(settings.api_key_env, "bridge.api_key_env")
    arguments = ("The event service", settings.url or "", key and key.strip(), settings.timeout_seconds)
    async with contextlib.aclosing(await asyncio.to_thread(Service, *arguments)) as service:
        await service.send("GET", settings.health_path)
        yield service


async def probe(settings: BridgeSettings) -> str:
    async with _answering(settings) as service:
        return service.name


@contextlib.asynccontextmanager
async def connected(settings: BridgeSettings, device: str, news: News) -> AsyncIterator[Bridge]:
    async with _answering(settings) as service:
        bridge = Bridge(settings, device, news, service)
        await bridge.tell_status(Status.of(news.controller))  # it is healthy only once it takes an event
        yield bridge


class Bridge:
    def __init__(self, settings: BridgeSettings, device: str, news: News, service: Service) -> None:
        self._settings, self._device, self._news, self._service = settings, device, news, service

    @property
    def description(self) -> str:
        dropped = f"; turns dropped: {self._news.dropped:,}" if self._news.dropped else ""
        return f"{self._service.name}, as {self._device}{dropped}"

    async def watch(self, fresh: Callable[[], None]) -> None:
        await until_one_ends(self._news.follow(self.tell_status, self._tell_turn), self._keep_asking())

    async def tell_status(self, status: Status) -> None:
        await self._post(
            "status", id=uuid.uuid4().hex, time=self._news.controller.clock.wall(), **asdict(status)
        )

    async def _tell_turn(self, turn: EndedTurn) -> None:
        await self._post("turn", **turn.told)

    async def _post(self, kind: str, **fields: object) -> None:
        event = {"type": kind, "device": self._device, **fields}
        await self._service.send("POST", self._settings.events_path, json=event)

    async def _keep_asking(self) -> None:
        while True:
            await asyncio.sleep(PROBE_EVERY_SECONDS)
            await self._service.send("GET", self._settings.health_path)
