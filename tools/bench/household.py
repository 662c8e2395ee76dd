"""A household's days, written to a store through the records that the controller writes."""

from __future__ import annotations

import asyncio
import itertools
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from behaviors.dream.revise import DOCUMENTS
from store import chapters, claims, days, documents, notices, reviews
from store.chapters import Basis, Chapter, Passage, Section
from store.database import column, rows
from store.embedding import Embedder
from store.ledger import Ledger
from store.records import ActionRecord, Hit, Naming, Note, Record, SightingRecord, TurnRecord
from store.schema import Kind
from store.sight_recorder import GALLERY_SAMPLES
from store.sight_records import FaceRecord, Finding, Likeness, ObjectRecord
from store.store import Store
from store.trails import Trail, TrailRecord, Transition, Visit
from store.world.ontology import IN_VIEW, LEFT, Value
from store.world.records import Observed, WorldRecord

from .memory_speed import CHUNK
from .world import CAMERAS, KINDS, ZONES

DAY = 86_400
FAMILY = ("Ana", "Ben", "Chloe", "Dev")
VISITOR = "Walter"  # comes once, on the first day, so that forgetting him is a job of one size

# Each day.
TALKS, TURNS_A_TALK = 5, 6
VISITS = 30
NEW_THINGS = 2
MOVES = 50
NOTICES = 10

RECALLED = 3  # into each turn
AUDIO_BYTES = 60_000
_TRAIL = Trail(
    tuple(Visit(f"Node {depth}", depth % 6, "SUCCESS", "") for depth in range(20)),
    tuple(Transition(ms, "turn", "committed", "speak", "speaking") for ms in range(8)),
)


class Household:
    """The store's own clock stands still meanwhile, so retention takes none of it."""

    def __init__(self, texts: Sequence[str], pictures: Sequence[bytes], embedder: Embedder) -> None:
        self._texts, self._pictures = itertools.cycle(texts), itertools.cycle(pictures)
        self._embedder = embedder
        self._draw = random.Random(0)
        self._things: list[tuple[str, str]] = []
        self._said: list[int] = []
        self._tracked_from = 0
        self._recognised: dict[str, str] = {}  # by track, until the day's end

    async def live(self, data_dir: Path, first_midnight: float, count: int) -> None:
        self._tracked_from = count - count // 3
        async with Store(data_dir).connect() as store:
            for number in range(count):
                morning = first_midnight + number * DAY + 8 * 3600
                records = [*self._seeing(number, morning), *self._talking(number, morning)]
                await asyncio.gather(*(asyncio.wrap_future(store.write(record)) for record in records))
                await store.commit(self._think, number, morning)
            await store.commit(self._dream)
            while await store.embed_waiting(self._embedder, CHUNK):
                pass

    def _seeing(self, number: int, morning: float) -> Iterator[Record]:
        """In the newest third of the days, each visit is a track of its own, merged into somebody known."""
        draw = self._draw
        for name in () if number else (*FAMILY * GALLERY_SAMPLES, VISITOR):
            yield FaceRecord(morning, name.lower(), self._likeness())
        yield FaceRecord(morning, f"stranger-{number}", self._likeness())
        for visit in range(VISITS):
            track, camera, time = f"track-{number}-{visit}", draw.choice(CAMERAS), morning + 600 * visit
            who = draw.choice(FAMILY).lower()
            if number >= self._tracked_from:
                self._recognised[track], who = who, track
            yield SightingRecord(time, camera, who, "person", True)
            yield SightingRecord(time + 60, camera, who, "person", False)
        for _ in range(NEW_THINGS):
            thing, kind = f"thing-{len(self._things)}", draw.choice(KINDS[:-1])
            self._things.append((thing, kind))
            yield SightingRecord(morning, CAMERAS[0], thing, kind, True)
            finding = Finding(kind, kind, f"A small {kind}", True, 0.9)
            yield ObjectRecord(morning, thing, finding, self._likeness())
        for move in range(MOVES):
            (thing, kind), time = draw.choice(self._things), morning + 300 * move
            place: dict[str, Value] = {"across": draw.random(), "down": draw.random()}
            came = {**place, "zone": draw.choice(ZONES), "presence": IN_VIEW}
            yield WorldRecord(time, (Observed(thing, kind, CAMERAS[0], time, came),))
            yield WorldRecord(time + 60, (Observed(thing, kind, CAMERAS[0], time + 60, {"presence": LEFT}),))

    def _talking(self, number: int, morning: float) -> Iterator[Record]:
        for talk in range(TALKS):
            name = self._draw.choice(FAMILY) if number else (*FAMILY, VISITOR)[talk]
            ids = [f"{number}-{talk}-{turn}" for turn in range(TURNS_A_TALK)]
            for turn, id in enumerate(ids):
                time, heard = morning + 7200 * talk + 30 * turn, next(self._texts)
                recalled = self._draw.sample(self._said, min(RECALLED, len(self._said)))
                fact = Note(heard, attribute=f"fact {id}") if number else Naming(name)
                yield TurnRecord(
                    *(id, time, "voice", heard, next(self._texts), "answered"),
                    evidence=tuple(Hit(str(said), None, time, "", "", 0.5) for said in recalled),
                    timings_ms={"transcribed": 200, "started": 700},
                    present=(name.lower(),),
                    audio=None if talk or turn else self._draw.randbytes(AUDIO_BYTES),
                    speaker=name.lower(),
                    history=tuple(ids[:turn]),
                    facts=() if turn else (fact,),
                )
                yield ActionRecord(time, "speak", "reply", "done", turn_id=id)
                yield TrailRecord(id, _TRAIL)

    def _likeness(self) -> Likeness:
        """A JPEG ends at its marker, so what follows only makes each file another."""
        vector = np.array([self._draw.gauss(0, 1) for _ in range(128)], np.float32)
        picture = next(self._pictures) + self._draw.randbytes(8)
        return Likeness("bench", (vector / np.linalg.norm(vector)).tobytes(), picture)

    def _think(self, ledger: Ledger, number: int, morning: float) -> None:
        sql = "SELECT id FROM evidence WHERE id > ? AND +kind = ?"
        today = column(sql, self._said[-1] if self._said else 0, Kind.SAID)
        self._said += today
        while self._recognised:
            claims.merge(ledger, morning, *self._recognised.popitem(), "the same face")
        for notice in range(NOTICES):
            entry = notices.Entry(morning + 900 * notice, "Somebody came in", 0.5, 0.4, decision="silence")
            notices.add(ledger, entry, [str(today[notice])], ())
        for talk in range(TALKS):
            heard = today[talk * TURNS_A_TALK]
            ((id, time, who),) = rows("SELECT turn, time, speaker_id FROM evidence WHERE id = ?", heard)
            turn = TurnRecord(id, time, "voice", "", "", "answered")
            exchange = reviews.Exchange(turn, None, (str(heard),), who, True, None, None)
            reviews.add(ledger, exchange, reviews.Impression("positive", "Calm", "Asks", "Warm", ""), ())
        name = list(DOCUMENTS)[number % len(DOCUMENTS)]
        text = "\n".join(itertools.islice(self._texts, 8))
        documents.revise(ledger, documents.Draft(name, morning, text, "bench", tuple(map(str, today[:8]))))

    def _dream(self, ledger: Ledger) -> None:
        """Narrates each day that has no chapter yet."""
        narrated = chapters.summaries()
        for day in days.survey():
            if day.date not in narrated:
                happenings = days.happenings(day)
                ids, cast = [each.id for each in happenings], {each.who.id for each in happenings if each.who}
                episodes = [Passage(Section.EPISODE, next(self._texts), (id,)) for id in ids[:5]]
                passages = (*episodes, Passage(Section.THEME, self._draw.choice(KINDS), (ids[0],)))
                chapter = Chapter(day.date, 1, day.times[1], "bench", next(self._texts), passages)
                chapters.keep(ledger, chapter, Basis(day, ("digest",), tuple(ids), tuple(cast)))
