"""Appends what has changed, and reconciles it into the current state."""

from __future__ import annotations

import json
from collections.abc import Iterable

from ..database import column, db, insert, rows
from ..ledger import Ledger
from .ontology import PREDICATES, UNWATCHED, Text, Value
from .records import Observed, Snapshot, WorldRecord
from .schema import OBSERVATION, PRESENT, SNAPSHOT, Observation

# A source's later word replaces its earlier one, unless it is late news of an earlier time. What seems to
# lie in the future of the new word does not count as later: the wall clock has been set back.
_RECONCILE = (
    "INSERT INTO standing (subject, predicate, source, kind, value, held, evidence_id)"
    " SELECT subject, predicate, source, kind, value, held, evidence_id"
    " FROM observation CROSS JOIN assertion USING (evidence_id) WHERE {} ORDER BY evidence_id"
    " ON CONFLICT DO UPDATE SET kind = excluded.kind, value = excluded.value, held = excluded.held,"
    " evidence_id = excluded.evidence_id WHERE excluded.held >= standing.held"
    " OR standing.held > (SELECT learned FROM observation WHERE evidence_id = excluded.evidence_id)"
)
_RECONCILE_ONE = _RECONCILE.format("observation.evidence_id = ?")
_OF_SUBJECTS = "subject IN (SELECT value FROM json_each(?))"
_FREE_TEXT = {
    name for name, rule in PREDICATES.items() if isinstance(rule.values, Text) and not rule.names_a_person
}


def record(ledger: Ledger, news: WorldRecord) -> None:
    lost = [] if news.in_view is None else _unwatched(news.in_view)
    for observed in (*lost, *news.observed):
        if not ledger.is_retired(observed.subject):
            _append(ledger, observed, news.time)
            if observed.snapshot:
                _keep(ledger, observed, observed.snapshot)


def rebuild(subjects: Iterable[str]) -> None:
    """Their current state, from their assertions alone."""
    listed = json.dumps(list(subjects))
    rows(f"DELETE FROM standing WHERE {_OF_SUBJECTS}", listed)
    rows(_RECONCILE.format(_OF_SUBJECTS), listed)


def _append(ledger: Ledger, observed: Observed, learned: float) -> None:
    changes = _changes(observed)
    people = [str(value) for name, value in changes.items() if PREDICATES[name].names_a_person]
    if not (changes and _are_stored(people)):
        return
    words = [observed.kind, *(str(value) for name, value in changes.items() if value and name in _FREE_TEXT)]
    text = ", ".join(dict.fromkeys(words))
    evidence = ledger.evidence(OBSERVATION, observed.held, text, label=observed.source)
    ledger.mention(evidence, people, "present")
    insert(
        Observation,
        evidence=evidence,
        subject=observed.subject,
        kind=observed.kind,
        source=observed.source,
        held=observed.held,
        learned=learned,
        confidence=observed.confidence,
    )
    db.connection().executemany(
        "INSERT INTO assertion (evidence_id, predicate, value) VALUES (?, ?, ?)",
        [(evidence, *change) for change in changes.items()],
    )
    rows(_RECONCILE_ONE, evidence)


def _changes(observed: Observed) -> dict[str, Value]:
    """Late news is always kept, since the current value says nothing of its time."""
    sql = (
        "SELECT predicate, value FROM standing WHERE subject = ? AND source = ? AND held <= ?"
        " AND (kind = ? OR predicate != 'presence')"  # things are looked up by the kind on this row
    )
    known = dict(rows(sql, observed.subject, observed.source, observed.held, observed.kind))
    return {name: value for name, value in observed.values.items() if known.get(name) != value}


def _keep(ledger: Ledger, observed: Observed, snapshot: Snapshot) -> None:
    """It hangs from the assertion of the thing's place, so it is never shown for another place."""
    (place,) = column(
        "SELECT max(evidence_id) FROM standing WHERE subject = ? AND predicate IN ('across', 'down')",
        observed.subject,
    )
    if place and _are_stored(snapshot.people):
        more = {"label": "image/jpeg", "media": ledger.media.add(snapshot.picture)}
        evidence = ledger.evidence(SNAPSHOT, observed.held, observed.kind, [place], **more)
        ledger.mention(evidence, snapshot.people, "present")


def _unwatched(in_view: tuple[str, ...]) -> list[Observed]:
    """After a crash, all that is known is that they were still there when the last thing was learned."""
    stale = rows(
        "SELECT subject, kind, source,"
        " max(held, (SELECT learned FROM observation ORDER BY evidence_id DESC LIMIT 1))"
        f" FROM standing WHERE {PRESENT} AND NOT {_OF_SUBJECTS}",
        json.dumps(in_view),
    )
    return [Observed(who, kind, source, held, {"presence": UNWATCHED}) for who, kind, source, held in stale]


def _are_stored(entities: Iterable[str]) -> bool:
    return all(rows("SELECT 1 FROM entity WHERE id = ?", entity) for entity in entities)
