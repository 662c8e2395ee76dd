"""Each decision to speak or stay quiet, with its trail: a turn, or what came of something noticed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter

from . import history
from .database import column, insert, rows
from .mind_schema import NOTICE
from .records import Hit, TurnRecord
from .schema import Kind
from .trail_schema import DecisionTrail
from .trails import Trail, TrailRecord

NOTICE_PREFIX = "notice-"

_TRAIL = TypeAdapter(Trail)
_NO_TRAIL = Trail()
_NOT_SPOKEN = "decision NOT IN ('speak', 'ask') OR held_back != ''"
_HAS_A_REPLY = "EXISTS (SELECT 1 FROM evidence AS part WHERE part.turn = turn.id AND +part.kind = ?2)"


@dataclass(frozen=True)
class Decision:
    id: str
    time: float
    source: str  # a turn's, or `notice`
    outcome: str
    reason: str = ""
    heard: str = ""  # or what was noticed
    reply: str = ""
    evidence: tuple[Hit, ...] = ()
    timings_ms: Mapping[str, int] = field(default_factory=dict)
    trail: Trail = _NO_TRAIL

    @classmethod
    def of(cls, turn: TurnRecord) -> Decision:
        words = (turn.reason, turn.heard, turn.reply)
        return cls(turn.id, turn.time, turn.source, turn.outcome, *words, turn.evidence, turn.timings_ms)


def notice_outcome(decision: str, reason: str, held_back: str) -> tuple[str, str]:
    return ("held back", held_back) if held_back else (decision, reason)


def keep(record: TrailRecord) -> None:
    if evidence := _evidence_of(record.decision_id):
        insert(DecisionTrail, if_new=True, evidence=evidence, trail=_TRAIL.dump_json(record.trail).decode())


def find(decision_id: str) -> Decision | None:
    if not (evidence := _evidence_of(decision_id)):
        return None
    turn = history.turn(decision_id)
    decision = Decision.of(turn) if turn else _notice(evidence)
    for trail in column("SELECT trail FROM decision_trail WHERE evidence_id = ?", evidence):
        decision = replace(decision, trail=_TRAIL.validate_json(trail))
    return decision


def latest(spoke: bool | None = None) -> Decision | None:
    """With `spoke`, the latest that was heard, or the latest that was not."""
    turns = rows(
        f"SELECT evidence_id, id FROM turn WHERE ?1 IS NULL OR ?1 = {_HAS_A_REPLY} ORDER BY 1 DESC LIMIT 1",
        *(spoke, Kind.REPLY),
    )
    # One that was spoken has a turn, which tells the rest.
    quiet = f"SELECT evidence_id, ? || evidence_id FROM notice WHERE {_NOT_SPOKEN}"
    notices = [] if spoke else rows(f"{quiet} ORDER BY 1 DESC LIMIT 1", NOTICE_PREFIX)
    return find(max(turns + notices)[1]) if turns or notices else None


def _evidence_of(decision_id: str) -> int | None:
    if decision_id.startswith(NOTICE_PREFIX):
        sql = "SELECT evidence_id FROM notice WHERE evidence_id = ?"
    else:
        sql = "SELECT evidence_id FROM turn WHERE id = ?"
    return next(iter(column(sql, decision_id.removeprefix(NOTICE_PREFIX))), None)


def _notice(evidence: int) -> Decision:
    ((time, event, *ending),) = rows(
        "SELECT time, text, decision, reason, held_back FROM notice JOIN evidence ON id = evidence_id"
        " WHERE id = ?",
        evidence,
    )
    sources = column("SELECT source_id FROM derivation WHERE evidence_id = ?", evidence)
    recalled = tuple(history.hits(dict.fromkeys(sources, 1.0)))
    return Decision(f"{NOTICE_PREFIX}{evidence}", time, NOTICE, *notice_outcome(*ending), event, "", recalled)
