"""Settings for noticing, and for learning how to talk with people."""

from __future__ import annotations

from pydantic import Field

from .section import Switch


class NoticingSettings(Switch):
    minimum_salience: float = Field(default=0.18, gt=0, le=1)
    """An event below this is ignored, and one that fades below it is dropped."""
    salience_half_life_seconds: float = Field(default=45, gt=0)
    """How quickly a waiting event fades."""
    habituation_half_life_seconds: float = Field(default=600, gt=0)
    """How quickly a repeated event becomes news again."""
    looks_per_hour: int = Field(default=12, ge=1)
    """The most events that the models are asked about."""
    remarks_per_hour: int = Field(default=2, ge=0)
    """The most that it says unasked; with 0 it only reflects. Reminders do not count."""
    cooldown_seconds: float = Field(default=300, ge=0)
    """The least time between two remarks."""


class SocialSettings(Switch):
    quiet_seconds: float = Field(default=45, ge=1)
    """How long nobody must have spoken before an exchange is reviewed."""
