"""From a state or a fault to a line of a report."""

from __future__ import annotations

from config.faults import Fault
from config.home import Hardware
from config.settings import Settings
from models.readiness import Check

from ..eyes import LENSES


def failed(name: str, fault: Fault) -> Check:
    return Check(name, "fail", fault.cause, fault.remedy)


def not_in_use(name: str) -> Check:
    return Check(name, "skip", "Not in use")


def absent(settings: Settings, hardware: Hardware, name: str, cause: str, remedy: str) -> Check:
    """Running without it is supported, unless the settings require it."""
    return Check(name, "fail" if hardware in settings.hardware.required else "warn", cause, remedy)


def of_component(
    settings: Settings, muted: bool, name: str, state: str, fault: str | None, description: str
) -> Check:
    chosen = {"microphone": settings.audio.input, "loudspeaker": settings.audio.output}.get(name)
    required = name in settings.hardware.required
    if state == "disabled" and muted and name == "microphone":
        return Check(name, "skip", "Muted")
    if chosen == "none" and required:
        return Check(name, "fail", "It is required, but switched off", "see audio in the settings")
    if state == "disabled":
        return not_in_use(name)
    if fault is None:
        healthy = state == "healthy"
        return Check(name, "pass", description) if healthy else Check(name, "warn", "Still starting", "wait")
    cause, _, remedy = fault.rstrip(".").rpartition("; ")
    optional = name in LENSES or (chosen == "auto" and not required)
    return Check(name, "warn" if optional else "fail", cause, remedy)
