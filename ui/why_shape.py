"""The JSON that explains a decision, from the API and from the command line."""

from __future__ import annotations

from pydantic import BaseModel, Field

from config.faults import Fault
from store.decisions import Decision
from store.trails import Transition, Verdict, Visit

from .remembered import Remembered, local_time


class Why(BaseModel):
    id: str
    time: str
    source: str = Field(description="A turn's source, or `notice` for a decision that began no turn.")
    outcome: str
    reason: str
    heard: str = Field(description="Or what was noticed.")
    reply: str
    path: list[Visit]
    transitions: list[Transition]
    gate: list[Verdict]
    evidence: list[Remembered]
    timings_ms: dict[str, int]

    @classmethod
    def of(cls, decision: Decision) -> Why:
        evidence = [Remembered.of(hit) for hit in decision.evidence]
        changed = {"time": local_time(decision.time), "evidence": evidence}
        return cls.model_validate(vars(decision) | vars(decision.trail) | changed)


def nothing_to_explain(decision_id: str | None) -> Fault:
    if decision_id:
        return Fault("No turn with that id is kept", "see the ids on the Voice page, or leave the id out")
    return Fault("No decision to speak or stay quiet is kept yet", "say something to it first")
