"""Models and links that no controller has open: servers are asked how they are, and files are looked for."""

from __future__ import annotations

import asyncio
import contextlib
import zipfile
from collections.abc import Awaitable, Callable, Container
from functools import partial
from typing import Any

from config.faults import Fault
from config.settings import ServiceSettings, Settings
from models import backends, lenses, weights
from models.readiness import Check
from models.remote.ollama import OllamaChat
from models.remote.service import HttpBackend

from ..home import bridge, mqtt
from .verdicts import failed, not_in_use


async def checks(settings: Settings, has_camera: bool, leaving_out: Container[str]) -> list[Check]:
    builtin = {
        "asr": weights.recogniser_models(settings.asr),
        "chat": [weights.chat_model(settings.chat)],
        "tts": [weights.voice_model(settings.tts)],
        "sounds": [weights.sound_model(settings.sounds)],
    }
    if has_camera or settings.vlm.backend not in ("auto", "builtin"):
        builtin["vlm"] = [settings.vlm.model or lenses.VLM_MODEL]
    asks: dict[str, Callable[[], Awaitable[Check]]] = {
        name: partial(_role, name, getattr(settings, name), models) for name, models in builtin.items()
    }
    if settings.mqtt.url:
        asks["mqtt"] = partial(_link, "mqtt", partial(mqtt.probe, settings.mqtt))
    if settings.bridge.url:
        asks["bridge"] = partial(_link, "bridge", partial(bridge.probe, settings.bridge))
    return list(await asyncio.gather(*(ask() for name, ask in asks.items() if name not in leaving_out)))


def checkpoints(settings: Settings, has_camera: bool) -> list[Check]:
    vision = settings.vision
    named = (vision.detector_model, vision.pose_model, vision.mask_model, vision.scene_model)
    names = [name for name in named if name and name not in weights.MODELS]
    if has_camera:
        names += [name for name in lenses.needed(settings) if weights.MODELS[name].role != "vlm"]
    return [files(f"checkpoint {weights.location(name).name}", [name]) for name in dict.fromkeys(names)]


def files(check: str, models: list[str]) -> Check:
    for name in models:
        path = weights.location(name)
        if name in weights.MODELS and not path.exists():
            remedy = f"`serve` fetches it, or run `egg-controller models pull {name}`"
            return Check(check, "warn", f"The model {name} is not downloaded", remedy)
        if not path.exists():
            return Check(check, "fail", f"{path} is not there", "download it, or correct its path")
        if path.suffix == ".pt" and not zipfile.is_zipfile(path):  # Torch saves a zip, whose index comes last
            return Check(check, "fail", f"{path} is cut short, or no checkpoint", "download it again")
    return Check(check, "pass", f"On this machine: {', '.join(models)}")


async def _role(name: str, settings: ServiceSettings, builtin_models: list[str]) -> Check:
    """The verdict on the backend that the controller would take, or else on the first that it would try."""
    refusals = []
    for kind in backends.candidates(name, settings):
        if issubclass(kind, HttpBackend):
            check = await _link(name, partial(_ask_server, kind(settings)))
        else:
            check = files(name, builtin_models)
        if check.status == "fail":
            refusals.append(check)
        elif refusals:
            return Check(name, "warn", f"{refusals[0].detail}, so another stands in", refusals[0].remedy)
        else:
            return check
    return refusals[0] if refusals else not_in_use(name)


async def _ask_server(backend: Any) -> str:
    backend.service = backend.connect()
    async with contextlib.aclosing(backend.service):
        await backend.probe()
        if isinstance(backend, OllamaChat):
            backend.model = await backend.choose()
    return ", ".join(filter(None, (backend.service.name, backend.model)))


async def _link(name: str, ask: Callable[[], Awaitable[str]]) -> Check:
    try:
        return Check(name, "pass", await ask())
    except Fault as fault:
        return failed(name, fault)
