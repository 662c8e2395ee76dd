"""What a person says was really going on in a recording. Times are seconds from its start."""

from __future__ import annotations

from collections.abc import Sequence

from pydantic import ConfigDict, Field, NonNegativeFloat, model_validator

from .files import Open
from .trace import Thresholds


class Stretch(Open):
    model_config = ConfigDict(extra="forbid")

    start: NonNegativeFloat
    end: NonNegativeFloat

    @model_validator(mode="after")
    def _forwards(self) -> Stretch:
        if self.end <= self.start:
            raise ValueError("it must end after it starts")
        return self

    def holds(self, seconds: float, slack: float = 0) -> bool:
        return self.start - slack <= seconds <= self.end + slack


class Speech(Stretch):
    directed: bool  # meant for the device
    relevant_ids: Sequence[str] = ()  # of the memories that a right answer rests on


class Visit(Stretch):
    id: str = Field(min_length=1)  # the same for each visit by one person
    camera: str | None = None


class Labels(Open):
    model_config = ConfigDict(extra="forbid")

    boundaries: list[NonNegativeFloat] | None = None
    tolerance_seconds: NonNegativeFloat = 0.5
    static: Sequence[Stretch] = ()  # when nothing happened
    speech: list[Speech] | None = None
    people: Sequence[Visit] = ()
    thresholds: Thresholds = Thresholds()
