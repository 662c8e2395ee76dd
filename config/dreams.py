"""When it dreams, and how much a dream may do."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field, FiniteFloat

from .section import Section

_Seconds = Annotated[FiniteFloat, Field(ge=1)]


class DreamSettings(Section):
    enabled: bool = True
    """Whether dreams start by themselves. The panel can always start one."""
    quiet_seconds: _Seconds = 45
    """How long nobody must have spoken."""
    interval_seconds: tuple[_Seconds, _Seconds] = (600, 1800)
    """The time from one dream to the next is drawn between these two."""
    days: int = Field(default=3, ge=1)
    """The most days that one dream narrates."""
    model_seconds: _Seconds = 120
    """Once a dream has kept the chat model busy for this long, it asks nothing more."""
    lookups: int = Field(default=2, ge=0, le=4)
    """The most tool calls for one narrative; 0 also saves the request that chooses them."""
    web_search: bool = False
    """Let a dream search the web, if `web.enabled` allows it too. Its queries come from private memory."""
    adaface_model: str = "adaface"
    """`adaface`, or a folder with one such ONNX file. It votes on merges once it is downloaded."""
    mobilefacenet_model: str = "mobilefacenet"
    """The same, for MobileFaceNet."""
