"""The ReSpeaker's three jobs, each of which can fail alone: input, output and direction."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

from config.faults import Fault
from config.settings import Settings
from drivers import respeaker
from drivers.alsa import RESPEAKER_CARD
from drivers.microphone import RESPEAKER_CHANNELS
from drivers.xvf3000 import Parameter
from models.readiness import Check

from .verdicts import failed, not_in_use

STREAMS = Path("/proc/asound", RESPEAKER_CARD, "stream0")  # there while ALSA has the card
NAMES = INPUT, OUTPUT, DIRECTION = "respeaker input", "respeaker output", "respeaker direction"


def checks(settings: Settings, known: Mapping[str, Check]) -> list[Check]:
    if not (STREAMS.exists() or respeaker.is_plugged_in()):
        if "respeaker" in settings.hardware.required:
            return [Check(name, "fail", "No ReSpeaker is plugged in", "connect it") for name in NAMES]
        return [Check(name, "skip", "No ReSpeaker is plugged in") for name in NAMES]
    return [_input(known["microphone"]), _output(known["loudspeaker"]), _direction(settings)]


def _input(microphone: Check) -> Check:
    try:
        capture = STREAMS.read_text(errors="replace").partition("Capture:")[2]
    except OSError:
        return Check(INPUT, "fail", "It is on USB, but ALSA has no card for it", "replug it")
    if str(RESPEAKER_CHANNELS) not in re.findall(r"Channels: (\d+)", capture):
        remedy = "flash the 6-channel firmware, after reading the vendor's warning on older versions"
        return Check(INPUT, "fail", "Its firmware does not give six channels", remedy)
    return _routed(INPUT, microphone, "It is not the microphone", "set audio.input to auto")


def _output(loudspeaker: Check) -> Check:
    return _routed(
        OUTPUT,
        loudspeaker,
        "Sound does not go through it, so it cannot cancel the echo",
        "plug the loudspeaker into its jack, and set audio.output to auto",
    )


def _routed(name: str, device: Check, cause: str, remedy: str) -> Check:
    if device.status != "pass":
        return Check(name, device.status, device.detail, device.remedy)
    return (
        Check(name, "pass", device.detail)
        if RESPEAKER_CARD in device.detail
        else Check(name, "warn", cause, remedy)
    )


def control_link(settings: Settings) -> Check:
    """In the place of the controller's `respeaker`, which writes its settings as it opens."""
    if settings.audio.input == "none" or not respeaker.is_plugged_in():
        return not_in_use("respeaker")
    return _read_direction("respeaker")


def _direction(settings: Settings) -> Check:
    if settings.audio.doa_mode != "respeaker_usb":
        return Check(DIRECTION, "skip", f"audio.doa_mode is {settings.audio.doa_mode}")
    return _read_direction(DIRECTION)


def _read_direction(name: str) -> Check:
    """A read claims no interface, so it works beside a controller."""
    try:
        with respeaker.control_link() as chip:
            degrees = chip.read(Parameter.DOAANGLE)
    except Fault as fault:
        return failed(name, fault)
    if not 0 <= degrees < 360:
        return Check(name, "fail", f"It gives a direction of {degrees:g} degrees", "replug it")
    return Check(name, "pass", "Its control link gives a direction")
