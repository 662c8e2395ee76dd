"""`bench memory`: how well the memory recalls and how fast it is, beside BM25."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table

from models import embeddings, weights

from . import memory_recall, memory_speed

RETRIEVERS = {
    "minilm": "MiniLM alone",
    "bm25": "FTS5 BM25",
    "rank_fusion": "Rank fusion of the two",
    "words_alone": "Egg, with no embedding model",
    "shipped": "Egg, with the weights that it ships",
    "leave_one_out": "Egg, fitted without the conversation asked about",
}
SEARCH_TARGETS = {100_000: "p95 at most 25 ms", 1_000_000: "p95 at most 100 ms, under 1,000 MB"}


def run(shared: Path) -> dict[str, Any]:
    console = Console(stderr=True)
    weights.pull(embeddings.MODEL)
    embedder = memory_recall.Remembering(embeddings.MiniLM())
    conversations = memory_recall.load(shared)
    with console.status("Measuring recall"):
        recall, _ = memory_recall.measure(conversations, embedder)
    table = Table("Retriever", "Recall", title="Evidence recall at 10 on LoCoMo (target 0.84)")
    for name, title in RETRIEVERS.items():
        table.add_row(title, f"{recall[name]:.3f}")
    console.print(table)

    with console.status("Measuring writes, then building and searching stores; this takes minutes"):
        writes = memory_speed.writes(conversations)
        searches = memory_speed.searches(conversations, embedder, list(SEARCH_TARGETS))
    table = Table("Speed", "Egg", "FTS5 BM25", "Target")
    for size, target in SEARCH_TARGETS.items():
        found = searches[size]
        ours = f"p50 {found['p50_ms']} ms, p95 {found['p95_ms']} ms, {found['peak_mb']:,} MB"
        table.add_row(f"Search among {size:,}", ours, f"p95 {found['bm25_p95_ms']} ms", target)
    for kind, (first, last) in writes.items():
        table.add_row(
            f"Writes a second: {kind}", f"{first:,} at first, {last:,} at the end", "", "5,000, flat"
        )
    console.print(table)
    return {"recall": recall, "search": searches, "writes_per_second": writes}
