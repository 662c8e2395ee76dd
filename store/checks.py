"""Whether the store is sound, and what it holds."""

from __future__ import annotations

from dataclasses import dataclass

from config.settings import MemorySettings

from . import clock, lineage, migrations, retention
from .database import FILE_NAME, column, rows, transaction
from .ledger import Ledger
from .media import MediaFolder, digests_in_use
from .schema import SEARCHABLE, Kind, State
from .tables import TABLES
from .world import upkeep as world

_DERIVED = (Kind.REPLY, Kind.AUDIO, Kind.TAG)
_UNSOURCED = f"FROM evidence WHERE kind IN {_DERIVED} AND id NOT IN (SELECT evidence_id FROM derivation)"


@dataclass(frozen=True)
class Problem:
    kind: str
    detail: str  # ids and file names, never words


@dataclass(frozen=True)
class Audit:
    schema_version: int
    counts: dict[str, int]  # by table
    evidence: dict[str, int]  # by kind
    provenance_coverage: float  # the share of claims and derived evidence whose source is there
    orphans: int
    database_bytes: int
    media_bytes: int
    growth: dict[str, int]
    retention: dict[str, float]


def row_problems() -> list[Problem]:
    damage = [
        Problem("damaged database", line) for line in column("PRAGMA integrity_check(10)") if line != "ok"
    ]
    outside = [Problem("table outside lineage", table) for table in lineage.escapes()]
    unindexed = column(
        f"SELECT id FROM evidence WHERE kind IN {SEARCHABLE}"
        " AND id NOT IN (SELECT evidence_id FROM embedding)"
        " AND id NOT IN (SELECT evidence_id FROM unembedded)"
    )
    return [*damage, *outside, *_orphans(), *(Problem("item with no vector", str(id)) for id in unindexed)]


def altered_files(media: MediaFolder) -> list[str]:
    """Suspects only: without the write lock, a file may be on its way out."""
    return [digest for digest in digests_in_use() if not media.is_intact(digest)]


def file_problems(ledger: Ledger, suspects: list[str]) -> list[Problem]:
    with transaction():
        ledger.media.settle()
        astray = world.astray()
        named, here = set(digests_in_use()), set(ledger.media.sizes())
    return [
        *(Problem("world state that its assertions do not give", subject) for subject in astray),
        *(Problem("missing file", digest) for digest in sorted(named - here)),
        *(Problem("altered file", digest) for digest in suspects if digest in named & here),
        *(Problem("orphan file", name) for name in sorted(here - named)),
    ]


def audit(ledger: Ledger, limits: MemorySettings) -> Audit:
    age, orphans, sizes = clock.age_at(ledger.read_clock()), _orphans(), ledger.media.sizes()
    counts = {table._meta.table_name: table.select().count() for table in TABLES if table is not State}
    kinds = dict(rows("SELECT kind, count(*) FROM evidence GROUP BY 1"))
    derived = counts["claim"] + sum(kinds.get(kind, 0) for kind in _DERIVED)
    unsourced = sum(problem.kind.endswith("no evidence") for problem in orphans)
    recent = "SELECT count(*) FROM evidence WHERE age >= ?"
    new_media = digests_in_use(since_age=age - retention.DAY)
    return Audit(
        schema_version=migrations.version(),
        counts=counts,
        evidence=kinds,
        provenance_coverage=1 - unsourced / max(derived, 1),
        orphans=len(orphans) + len(set(sizes) - set(digests_in_use())),
        database_bytes=sum(file.stat().st_size for file in ledger.data_dir.glob(f"{FILE_NAME}*")),
        media_bytes=sum(sizes.values()),
        growth={
            "evidence_last_day": column(recent, age - retention.DAY)[0],
            "evidence_last_week": column(recent, age - 7 * retention.DAY)[0],
            "media_bytes_last_day": sum(sizes.get(digest, 0) for digest in new_media),
        },
        retention={
            **limits.model_dump(),
            "evidence_due": len(retention.expired(age, limits)),
            "entities_due": len(retention.strangers(age, limits)),
        },
    )


def _orphans() -> list[Problem]:
    dangling = [
        Problem(
            "claim with no evidence" if (table, parent) == ("claim", "evidence") else "orphan row",
            f"{table} {row}",
        )
        for table, row, parent, _ in rows("PRAGMA foreign_key_check")
    ]
    return [
        *dangling,
        *(Problem("derived item with no evidence", str(id)) for id in column(f"SELECT id {_UNSOURCED}")),
        *(Problem("orphan entity", id) for id in column(lineage.UNSUPPORTED_ENTITIES)),
        *(Problem("orphan episode", str(id)) for id in column(lineage.EMPTY_EPISODES)),
    ]
