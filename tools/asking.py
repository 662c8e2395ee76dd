"""What `ask` and `capabilities` want of a controller, as a request and as a command."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from config.faults import UsageFault
from config.settings import Settings
from controller import instance
from controller.limits import MAX_RECORDING_SECONDS, PLAIN_QUESTION, check_photos, checked_text

from . import client
from .either_way import either_way

if TYPE_CHECKING:
    from controller.commands import Answer, Commands
    from drivers.sound import Samples

_EARS = ("speech check", "asr")
_MOUTH = ("tts", "loudspeaker")


def run_turn(
    settings: Settings, text: str | None, audio: Path | None, with_audio: bool, images: Sequence[Path] = ()
) -> dict[str, Any]:
    """Bad input is refused before anything is loaded."""
    if audio:
        from drivers.sound import read_file

        said: str | Samples = read_file(audio, MAX_RECORDING_SECONDS)
    else:
        said = checked_text((text or "").strip() or (PLAIN_QUESTION if images else ""))
    contents = _read_photos(settings, images) if images else []

    async def alone(commands: Commands) -> Any:
        from controller import photos

        if contents:
            return _turn(await photos.ask(commands, said, contents, with_audio), with_audio)
        if isinstance(said, str):
            return _turn(await commands.ask(said, with_audio), with_audio)
        return _turn(await commands.ask_aloud(said, with_audio), with_audio)

    def sent(panel: instance.PanelAddress) -> Any:
        fields: dict[str, Any] = {"with_audio": with_audio} | (
            {"text": said} if isinstance(said, str) else {}
        )
        recording = {} if isinstance(said, str) else {"audio": _flac(said)}
        if contents:
            files = [*recording.items(), *(("image", content) for content in contents)]
            return client.call(panel, "POST", "/api/photos", data=fields, files=files)
        encoded = {name: base64.b64encode(content).decode() for name, content in recording.items()}
        return client.call(panel, "POST", "/api/turns", fields | encoded)

    return either_way(settings, sent, alone, _EARS if isinstance(said, str) else ())


def pending_photos(settings: Settings) -> list[dict[str, Any]]:
    async def alone(commands: Commands) -> Any:
        from controller import photos
        from ui.shapes import Pending

        return [Pending.of(request).model_dump() for request in await photos.pending(commands)]

    def sent(panel: instance.PanelAddress) -> Any:
        return client.call(panel, "GET", "/api/photos/pending")

    blind = settings.model_copy(update={"cameras": ()})
    return either_way(blind, sent, alone, (*_EARS, *_MOUTH, "chat", "embeddings"))


def retry_photos(settings: Settings, request_id: int, with_audio: bool) -> dict[str, Any]:
    async def alone(commands: Commands) -> Any:
        from controller import photos

        return _turn(await photos.retry(commands, str(request_id), with_audio), with_audio)

    def sent(panel: instance.PanelAddress) -> Any:
        return client.call(panel, "POST", f"/api/photos/pending/{request_id}/retry?with_audio={with_audio}")

    return either_way(settings, sent, alone, _EARS)


def check_capabilities(settings: Settings, execute: bool) -> dict[str, Any]:
    async def alone(commands: Commands) -> Any:
        return asdict(await commands.capabilities(execute))

    def sent(panel: instance.PanelAddress) -> Any:
        return client.call(panel, "POST", "/api/capabilities", {"execute_tools": execute})

    needed = settings if execute else settings.model_copy(update={"cameras": ()})
    return either_way(needed, sent, alone, (*_EARS, *_MOUTH))


def _read_photos(settings: Settings, paths: Sequence[Path]) -> list[bytes]:
    """And fetch the built-in vision model, which a controller with no camera has not done."""
    from drivers import photo_file
    from models import lenses

    from . import running

    check_photos(settings, len(paths))
    contents = []
    for path in paths:
        try:
            with path.expanduser().open("rb") as file:
                contents.append(file.read(photo_file.MAX_BYTES + 1))
        except OSError as error:
            raise UsageFault(
                f"Cannot read {path} ({error.strerror})", "name a photo on this machine"
            ) from None
        photo_file.checked_type(contents[-1], str(path))
    running.fetch({settings.vlm.model or lenses.VLM_MODEL}.intersection(lenses.needed(settings)))
    return contents


def _flac(samples: Samples) -> bytes:
    from drivers.sound import MICROPHONE_RATE, encode

    return encode(samples, MICROPHONE_RATE, "FLAC")


def _turn(answer: Answer, with_audio: bool) -> dict[str, Any]:
    from ui.shapes import Turn

    return Turn.answering(answer, with_audio).model_dump(mode="json")
