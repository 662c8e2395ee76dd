"""Evidence recall on LoCoMo, and the fitting of the ranking's weights.

`python -m tools.bench.memory_recall SHARED` prints the weights for `store/ranking.py`.
"""

from __future__ import annotations

import asyncio
import json
import re
import sqlite3
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from store import features, language, question, ranking, retrieval
from store.database import rows
from store.embedding import Embedder
from store.index import Index
from store.reader import Reader
from store.records import ImportRecord
from store.store import Store

LIMIT = 10
SHRINKAGE = 10  # the penalty on the squares of the standardised weights
FUSION_OFFSET = 60


@dataclass(frozen=True)
class Conversation:
    lines: list[ImportRecord]
    questions: list[tuple[str, set[str]]]  # each with the ids of its evidence


@dataclass(frozen=True)
class Example:
    features: dict[str, NDArray]
    credit: NDArray[np.float64]  # each candidate's share of the evidence


class Bm25:
    """The baseline: FTS5's own ranking of every word of the question."""

    def __init__(self, lines: Iterable[ImportRecord], path: Path | str = ":memory:") -> None:
        self._db = sqlite3.connect(path)
        with self._db:
            self._db.execute("CREATE VIRTUAL TABLE lines USING fts5(text, content='', tokenize=porter)")
            self._db.executemany("INSERT INTO lines VALUES (?)", ((_with_speaker(line),) for line in lines))

    def search(self, text: str, limit: int = LIMIT) -> list[int]:
        words = " OR ".join(f'"{word}"' for word in language.words(text))
        sql = "SELECT rowid - 1 FROM lines WHERE lines MATCH ? ORDER BY rank LIMIT ?"
        return [number for (number,) in self._db.execute(sql, (words, limit))]


def load(shared: Path) -> list[Conversation]:
    """Categories 1 to 4, the text of each turn alone, and only questions that cite a turn that exists."""
    conversations = []
    for sample in json.loads((shared / "data/locomo/dev.json").read_bytes()):
        talk = sample["conversation"]
        lines = [
            ImportRecord(_time(talk[f"{name}_date_time"]), turn["speaker"], turn["text"], turn["dia_id"])
            for name, session in talk.items()
            if isinstance(session, list)
            for turn in session
        ]
        known = {line.source_id for line in lines}
        cited = [
            (qa["question"], {id for id in re.findall(r"D\d+:\d+", " ".join(qa["evidence"])) if id in known})
            for qa in sample["qa"]
            if qa["category"] <= 4
        ]
        conversations.append(Conversation(lines, [pair for pair in cited if pair[1]]))
    return conversations


async def build(data_dir: Path, lines: Sequence[ImportRecord], embedder: Embedder) -> Reader:
    async with Store(data_dir).connect() as store:
        await store.import_lines(lines)
        await store.embed_waiting(embedder, len(lines))
    return Reader(data_dir)


def measure(
    conversations: list[Conversation], embedder: Embedder
) -> tuple[dict[str, float], dict[str, float]]:
    """The recall of each retriever, and the weights fitted to all the conversations."""
    found: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        readers = [
            asyncio.run(build(Path(scratch) / str(number), conversation.lines, embedder))
            for number, conversation in enumerate(conversations)
        ]
        pairs = list(zip(readers, conversations, strict=True))
        examples = [reader.with_index(_examples, embedder, conversation) for reader, conversation in pairs]
        for number, (reader, conversation) in enumerate(pairs):
            held_out = fit(
                [example for other in examples[:number] + examples[number + 1 :] for example in other]
            )
            retrievers = {
                **_baselines(conversation, embedder),
                "words_alone": _retriever(reader, conversation, None, ranking.WEIGHTS),
                "shipped": _retriever(reader, conversation, embedder, ranking.WEIGHTS),
                "leave_one_out": _retriever(reader, conversation, embedder, held_out),
            }
            for name, retrieve in retrievers.items():
                found.setdefault(name, []).extend(
                    len(evidence.intersection(retrieve(text))) / len(evidence)
                    for text, evidence in conversation.questions
                )
    recall = {name: round(float(np.mean(shares)), 3) for name, shares in found.items()}
    return recall, fit([example for some in examples for example in some])


def fit(examples: list[Example]) -> dict[str, float]:
    """The weights under which a softmax over each question's candidates best predicts its evidence."""
    from scipy.optimize import minimize

    names = list(examples[0].features)
    table = np.concatenate([np.stack(list(e.features.values()), axis=1, dtype=float) for e in examples])
    credit = np.concatenate([example.credit for example in examples])
    sizes = [len(example.credit) for example in examples]
    starts, spread = np.cumsum([0, *sizes[:-1]]), table.std(axis=0) + 1e-9
    table /= spread
    totals = np.add.reduceat(credit, starts)

    def loss(weights: NDArray) -> tuple[float, NDArray]:
        scores = table @ weights
        norms = np.logaddexp.reduceat(scores, starts)
        expected = np.exp(scores - np.repeat(norms, sizes)) * np.repeat(totals, sizes)
        value = totals @ norms - credit @ scores + SHRINKAGE / 2 * weights @ weights
        return value, (expected - credit) @ table + SHRINKAGE * weights

    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x
    return {name: round(float(weight), 2) for name, weight in zip(names, best / spread, strict=True)}


def _examples(index: Index, embedder: Embedder, conversation: Conversation) -> list[Example]:
    sources, nothing = dict(rows("SELECT id, source_id FROM evidence")), np.empty(0, np.intp)
    examples = []
    for text, evidence in conversation.questions:
        asked = question.understand(index, embedder, text, conversation.lines[-1].time)
        found = features.measure(index, asked, nothing)
        cited = [sources[id] in evidence for id in index["id"][found.positions]]
        examples.append(Example(found.features, np.array(cited) / len(evidence)))
    return examples


Retrieve = Callable[[str], list[str | None]]


def _retriever(
    reader: Reader, conversation: Conversation, embedder: Embedder | None, weights: Mapping[str, float]
) -> Retrieve:
    def retrieve(text: str) -> list[str | None]:
        query = retrieval.Query(text, LIMIT, now=conversation.lines[-1].time)
        return [hit.source_id for hit in reader.with_index(retrieval.search, embedder, query, weights)]

    return retrieve


def _baselines(conversation: Conversation, embedder: Embedder) -> dict[str, Retrieve]:
    lines = conversation.lines
    bm25, vectors = Bm25(lines), embedder.embed([_with_speaker(line) for line in lines])

    def by_words(text: str) -> list[int]:
        return bm25.search(text, len(lines))

    def by_meaning(text: str) -> list[int]:
        return np.argsort(-vectors @ embedder.embed([text])[0]).tolist()

    def fused(text: str) -> list[int]:
        scores = np.zeros(len(lines))
        for order in (by_words(text), by_meaning(text)):
            scores[order] += 1 / (FUSION_OFFSET + np.arange(len(order)))
        return np.argsort(-scores).tolist()

    def first_ten(rank: Callable[[str], list[int]]) -> Retrieve:
        return lambda text: [lines[number].source_id for number in rank(text)[:LIMIT]]

    return {"minilm": first_ten(by_meaning), "bm25": first_ten(by_words), "rank_fusion": first_ten(fused)}


def _with_speaker(line: ImportRecord) -> str:
    return f"{line.speaker}: {line.text}"


def _time(written: str) -> float:
    return datetime.strptime(written, "%I:%M %p on %d %B, %Y").timestamp()


class Remembering:
    """An embedder that does each text once, for measurements that are not of time."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._known: dict[str, NDArray[np.float32]] = {}

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        for text in set(texts) - self._known.keys():
            self._known[text] = self._embedder.embed([text])[0]
        return np.stack([self._known[text] for text in texts])

    def embed_words(self, words: Sequence[str]) -> NDArray[np.float32]:
        return self._embedder.embed_words(words)


if __name__ == "__main__":
    from models.embeddings import MiniLM

    print(json.dumps(measure(load(Path(sys.argv[1])), Remembering(MiniLM())), indent=4))
