"""The observation policy: dreams write it, and noticing reads it. It is a document whose text is JSON."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from .asking import Form

OBSERVATION_POLICY = "Observation policy"


class Directive(Form):
    entity: str = Field(max_length=80, description="An exact entity id from the evidence.")
    action: Literal["observe", "retrieve", "ask", "speak", "deprioritize"]
    reason: str = Field(max_length=160, description="Why, in a few words.")


class ObservationPolicy(Form):
    directives: tuple[Directive, ...] = Field(max_length=8)
