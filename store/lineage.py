"""The rule that makes forgetting complete: every row goes when its evidence goes."""

from __future__ import annotations

import json
from collections.abc import Iterable

from .database import column, rows
from .ledger import Ledger
from .schema import Kind
from .world import upkeep as world

# The only tables that do not hang from evidence, with all their columns. None holds anything said or seen.
_UNDERIVED = {
    "state": {"id", "age", "wall", "boot", "uptime", "forgets", "scrubbed"},
    "retired": {"digest"},
    "entity": {"id", "kind", "last_seen", "age"},  # `erase` removes these two with their last evidence
    "episode": {"id", "began_by", "started", "ended"},
}
_SQLITES_OWN = ("words", "words_data", "words_idx", "words_config", "sqlite_sequence")
_LISTED = "IN (SELECT value FROM json_each(?1))"

UNSUPPORTED_ENTITIES = (
    "SELECT id FROM entity WHERE NOT EXISTS (SELECT 1 FROM mention JOIN evidence ON evidence.id = evidence_id"
    f" WHERE entity_id = entity.id AND (evidence.kind != '{Kind.NAME}' OR turn IS NOT NULL))"
    " AND NOT EXISTS (SELECT 1 FROM evidence WHERE speaker_id = entity.id)"
)
EMPTY_EPISODES = (
    "SELECT id FROM episode WHERE NOT EXISTS (SELECT 1 FROM evidence WHERE episode_id = episode.id)"
)


def escapes() -> list[str]:
    """The tables of the open store that could keep a row once all the evidence is gone."""
    tables = set(column("SELECT name FROM sqlite_master WHERE type = 'table'")) - set(_SQLITES_OWN)
    bound = {"evidence"}
    while more := {table for table in tables - bound if _parents(table) & bound}:
        bound |= more
    columns = "SELECT name FROM pragma_table_info(?)"
    return sorted(table for table in tables - bound if set(column(columns, table)) != _UNDERIVED.get(table))


def _parents(table: str) -> set[str]:
    return set(
        column(
            'SELECT link."table" FROM pragma_foreign_key_list(?1) AS link JOIN pragma_table_info(?1) AS field'
            """ ON field.name = link."from" WHERE on_delete = 'CASCADE' AND "notnull" """,
            table,
        )
    )


def descendants(evidence: Iterable[int], sparing: str = "FALSE") -> list[int]:
    """These, whatever was derived from them, and the rest of any turn whose utterance is among them.

    A derivation that meets the condition `sparing` is not followed.
    """
    return column(
        "WITH RECURSIVE doomed(id) AS (SELECT value FROM json_each(?)"
        f" UNION SELECT evidence_id FROM derivation JOIN doomed ON source_id = doomed.id WHERE NOT {sparing}"
        " UNION SELECT part.id FROM doomed JOIN turn ON turn.evidence_id = doomed.id"
        " JOIN evidence AS part ON part.turn = turn.id) SELECT id FROM doomed",
        json.dumps(list(evidence)),
    )


def erase(ledger: Ledger, evidence: list[int], entities: Iterable[str] = ()) -> None:
    """Delete exactly these, then the entities and episodes that they leave with no evidence."""
    involved = column(
        f"SELECT speaker_id FROM evidence WHERE id {_LISTED}"
        f" UNION SELECT entity_id FROM mention WHERE evidence_id {_LISTED}",
        json.dumps(evidence),
    )
    episodes = _delete_evidence(ledger, evidence)
    gone = json.dumps([*entities, *column(f"{UNSUPPORTED_ENTITIES} AND id {_LISTED}", json.dumps(involved))])
    names = (
        "SELECT evidence_id FROM claim WHERE key IS NOT NULL"
        " AND subject_id IN (SELECT value FROM json_each(?))"
    )
    episodes += _delete_evidence(ledger, column(names, gone))
    rows("DELETE FROM entity WHERE id IN (SELECT value FROM json_each(?))", gone)
    rows(f"DELETE FROM episode WHERE id IN ({EMPTY_EPISODES} AND id {_LISTED})", json.dumps(episodes))


def _delete_evidence(ledger: Ledger, evidence: list[int]) -> list[int]:
    """Returns the episodes that they were in."""
    chosen, listed = f"FROM evidence WHERE id {_LISTED}", json.dumps(evidence)
    episodes = column(f"SELECT DISTINCT episode_id {chosen}", listed)
    for digest in column(f"SELECT DISTINCT media {chosen} AND media IS NOT NULL", listed):
        ledger.media.mark(digest)
    with world.reconciling(evidence):
        rows(f"DELETE {chosen}", listed)
    return episodes
