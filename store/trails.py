"""How a decision came about. A trail holds the program's own terms, and none of anybody's words."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Visit:
    """A node that was ticked for the decision, as it last stood."""

    node: str
    depth: int
    status: str
    reason: str


@dataclass(frozen=True)
class Transition:
    ms: int  # from the end of the speech, as the stage times are
    machine: str
    source: str
    trigger: str
    dest: str


@dataclass(frozen=True)
class Verdict:
    """What the gate did with one proposal."""

    kind: str
    target: str
    outcome: str
    reason: str = ""

    def __str__(self) -> str:
        return f"{self.kind} {self.target}: {self.outcome}" + (f" ({self.reason})" if self.reason else "")


@dataclass(frozen=True)
class Trail:
    path: tuple[Visit, ...] = ()
    transitions: tuple[Transition, ...] = ()
    gate: tuple[Verdict, ...] = ()


@dataclass(frozen=True)
class TrailRecord:
    """Dropped unless its turn or notice is in the store."""

    decision_id: str
    trail: Trail
