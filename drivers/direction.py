"""What a microphone array says about the sound in the room."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """None means that this source does not tell."""

    direction_degrees: float  # from 0 up to 360; where 0 lies depends on the device
    voice: bool | None = None
    speech: bool | None = None
    agc_gain: float | None = None  # linear
    rt60_seconds: float | None = None
    echo_path_changed: bool | None = None
    playback_silent: bool | None = None
