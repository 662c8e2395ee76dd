"""The link to an MQTT broker: states and events go out, and a few commands come in."""

from __future__ import annotations

import asyncio
import contextlib
import json
import ssl
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from behaviors import announce
from config.faults import Fault
from config.home import MqttSettings, secret
from drivers.camera import to_jpeg

from . import discovery
from .news import EndedTurn, News, Status, until_one_ends

if TYPE_CHECKING:
    from aiomqtt import Client

    from ..commands import Commands

PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE_SECONDS = 20
ANSWER_SECONDS = 5
GOODBYE_SECONDS = 0.5
MOST_WAITING_COMMANDS = 64
PICTURE_WIDTH = 1280
_BAD_PASSWORD, _NOT_AUTHORISED = 134, 135


@contextlib.asynccontextmanager
async def _client(settings: MqttSettings, **options: Any) -> AsyncIterator[Client]:
    import aiomqtt

    address, broker = urlsplit(settings.url or ""), f"The broker at {settings.url}"
    client = aiomqtt.Client(
        address.hostname or "",
        address.port or PORTS[address.scheme],
        username=settings.username,
        password=secret(settings.password_env, "mqtt.password_env"),
        tls_context=await asyncio.to_thread(_trust, settings) if address.scheme == "mqtts" else None,
        keepalive=KEEPALIVE_SECONDS,
        timeout=ANSWER_SECONDS,
        max_queued_incoming_messages=MOST_WAITING_COMMANDS,
        **options,
    )
    was_connected = False
    try:
        async with client:
            was_connected = True
            yield client
    except aiomqtt.MqttError as error:
        if was_connected:
            remedy = "check that it runs, and that no other device has the same device_name"
            raise Fault(f"{broker} dropped the connection", remedy) from None
        if isinstance(error, aiomqtt.MqttCodeError) and error.rc in (_BAD_PASSWORD, _NOT_AUTHORISED):
            raise Fault(f"{broker} refused the sign-in", "check mqtt.username and its password") from None
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            remedy = "use the host name that is on it, and name its authority in mqtt.ca_file"
            raise Fault(f"{broker} has a certificate that is not trusted", remedy) from None
        raise Fault(f"{broker} cannot be reached", "start it, or correct mqtt.url") from None


def _trust(settings: MqttSettings) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=settings.ca_file and settings.ca_file.expanduser())
    except OSError:
        raise Fault(f"{settings.ca_file} is not a readable PEM certificate", "correct mqtt.ca_file") from None


async def probe(settings: MqttSettings) -> str:
    async with _client(settings):
        return f"The broker at {settings.url}"


@contextlib.asynccontextmanager
async def connected(settings: MqttSettings, device: str, commands: Commands) -> AsyncIterator[Broker]:
    import aiomqtt

    base, listeners = discovery.base_topic(device), commands.controller.listeners
    offline = aiomqtt.Will(f"{base}/availability", "offline", qos=1, retain=True)
    # Turns from before this connection are not told: an automation would take them for new.
    news = News(commands.controller, settings.send_transcripts)
    async with _client(settings, identifier=f"egg_{device}", will=offline) as client:
        broker = Broker(client, settings, base, commands, news)
        listeners.append(news.note)
        try:
            await broker.announce(discovery.announcements(settings, device))
            yield broker
        finally:
            listeners.remove(news.note)
            with contextlib.suppress(aiomqtt.MqttError):  # a broker sends no will after a clean goodbye
                await client.publish(offline.topic, offline.payload, 1, True, timeout=GOODBYE_SECONDS)


class Broker:
    def __init__(
        self, client: Client, settings: MqttSettings, base: str, commands: Commands, news: News
    ) -> None:
        self.description = f"The broker at {settings.url}, under {base}"
        self._client, self._base, self._commands, self._news = client, base, commands, news
        self._retained: dict[str, str] = {}
        self._refusals: asyncio.Queue[dict[str, str]] = asyncio.Queue(MOST_WAITING_COMMANDS)
        self._handlers = {f"{base}/mute/set": self._mute, f"{base}/say": self._say}
        if settings.send_pictures:
            self._handlers[f"{base}/picture/take"] = self._take_picture

    async def announce(self, announcements: dict[str, str]) -> None:
        """All of it is retained, so Home Assistant finds it whenever it starts."""
        granted = await self._client.subscribe([(topic, 1) for topic in self._handlers])
        if any(code not in (0, 1, 2) for code in granted):  # or the mute switch would show, and do nothing
            raise Fault("The broker does not pass commands on", f"let this user subscribe to {self._base}/#")
        for topic, payload in announcements.items():
            await self._client.publish(topic, payload, qos=1, retain=True)
        await self._tell_status(Status.of(self._commands.controller))
        await self._publish("availability", "online", retain=True)

    async def watch(self, fresh: Callable[[], None]) -> None:
        following = self._news.follow(self._tell_status, self._tell_turn)
        await until_one_ends(following, self._obey(), self._tell_refusals())

    async def _tell_status(self, status: Status) -> None:
        for topic, payload in discovery.states(status).items():
            if self._retained.get(topic) != payload:
                await self._publish(topic, payload, retain=True)
                self._retained[topic] = payload

    async def _tell_turn(self, turn: EndedTurn) -> None:
        await self._publish("turn", json.dumps({"event_type": turn.outcome, **turn.told}))

    async def _obey(self) -> None:
        async for message in self._client.messages:
            # A retained command is an old one, and would unmute or speak again at every reconnection.
            if message.retain or not message.payload or message.topic.value not in self._handlers:
                continue
            try:
                await self._handlers[message.topic.value](message.payload.decode(errors="replace").strip())
            except Fault as fault:
                self._refuse(message.topic.value.removeprefix(f"{self._base}/"), fault)

    def _refuse(self, command: str, fault: Fault) -> None:
        with contextlib.suppress(asyncio.QueueFull):  # a flood has had its answer many times already
            self._refusals.put_nowait({"command": command, "reason": str(fault)})

    async def _tell_refusals(self) -> None:
        while True:
            await self._publish("refused", json.dumps(await self._refusals.get()))

    async def _say(self, text: str) -> None:
        announce.ask_for(self._commands.controller.board, text, partial(self._refuse, "say"))

    async def _mute(self, payload: str) -> None:
        if payload.upper() not in ("ON", "OFF"):
            raise Fault("The mute switch did not understand that", "send ON or OFF")
        await self._commands.set_muted(payload.upper() == "ON")

    async def _take_picture(self, _: str) -> None:
        if not (views := self._commands.controller.board.scene().views):
            raise Fault("No camera is live", "see the panel's System page")
        if self._commands.controller.board.in_private:
            raise Fault(
                "Someone in view may have asked not to be remembered", "try again when they have left"
            )
        frame = views[0].analysed or views[0].frame  # the one in which it has looked for such a person
        await self._publish("picture", await asyncio.to_thread(to_jpeg, frame.image, PICTURE_WIDTH))

    async def _publish(self, topic: str, payload: str | bytes, retain: bool = False) -> None:
        await self._client.publish(f"{self._base}/{topic}", payload, qos=1, retain=retain)
