"""Whether it can hear, see, think and speak, in a household's words, and what to do if not."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from controller.part_names import plain_name
from controller.snapshot import ComponentState, Snapshot
from controller.wiring import camera_component

Verdict = Literal["yes", "partly", "starting", "off", "no"]

# Where each part is set up; a camera is under `cameras`.
_SECTIONS = {"microphone": "audio", "loudspeaker": "audio", "detector": "vision"}
_SECTIONS |= {role: role for role in ("asr", "chat", "tts")}


@dataclass(frozen=True)
class Ability:
    name: str
    verdict: Verdict
    detail: str
    section: str | None = None  # of the settings, where one may help


def abilities(snapshot: Snapshot, in_browser: bool) -> tuple[Ability, ...]:
    """`in_browser`: a browser stands in for the microphone and loudspeaker."""
    parts = {part.name: part for part in snapshot.components}
    cameras = [parts[camera_component(camera)] for camera in snapshot.cameras]
    return (
        _hearing(parts, snapshot.muted, in_browser),
        _seeing(parts, cameras),
        _trouble("Think", [parts["chat"]], [parts["store"], parts["embeddings"]])
        or Ability("Think", "yes", parts["chat"].description),
        _through("Speak", parts["loudspeaker"], [parts["tts"]], in_browser, "replies play in this browser"),
    )


def _hearing(parts: dict[str, ComponentState], muted: bool, in_browser: bool) -> Ability:
    if muted:
        return Ability("Hear", "off", "It is muted; switch Mute off, at the top of any page.")
    models = [parts["speech check"], parts["asr"]]
    return _through("Hear", parts["microphone"], models, in_browser, "type, or talk through this browser")


def _through(
    name: str, device: ComponentState, models: list[ComponentState], in_browser: bool, instead: str
) -> Ability:
    if trouble := _trouble(name, [device, *models]):
        return trouble
    if device.state == "disabled" and not in_browser:
        return Ability(name, "off", f"No {device.name} is in use; {instead}.", "audio")
    through = "a browser" if in_browser else f"the {device.name}: {device.description}"
    return Ability(name, "yes", f"Through {through}")


def _seeing(parts: dict[str, ComponentState], cameras: list[ComponentState]) -> Ability:
    if not cameras:
        return Ability(
            "See", "off", "There is no camera; plug one in, or add one in the settings.", "cameras"
        )
    live = [camera for camera in cameras if camera.state == "healthy"]
    if all(camera.state == "disabled" for camera in cameras):
        return Ability("See", "off", "The cameras are closed for a hardware test.")
    trouble = _trouble("See", [*(live or cameras), parts["detector"]], cameras)
    return trouble or Ability("See", "yes", f"{len(live)} camera{'s' * (len(live) > 1)} live")


def _trouble(
    name: str, needed: Sequence[ComponentState], helpful: Sequence[ComponentState] = ()
) -> Ability | None:
    for part in (*needed, *helpful):
        if part.fault:
            section = "cameras" if part.name.startswith(camera_component("")) else _SECTIONS.get(part.name)
            return Ability(name, "no" if part in needed else "partly", part.fault, section)
    if starting := [plain_name(part.name) for part in needed if part.state == "starting"]:
        return Ability(name, "starting", f"Waiting for: {', '.join(starting)}")
    return None
