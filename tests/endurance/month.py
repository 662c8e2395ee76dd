"""A household's days through the real controller, on the injected clock. It prints a line of JSON for each.

`./egg bench month` starts it as `python -m tests.endurance.month PLAN`, and judges what it prints.
"""

import asyncio
import contextlib
import gc
import io
import json
import logging
import random
import sys
import tempfile
import time
import zlib
from collections import Counter
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import median
from unittest import mock

import numpy as np
import PIL.Image
import psutil

from config.faults import Fault
from controller import photos
from drivers.sound import MICROPHONE_RATE
from models.roles import SoundLabel, ToolCall
from models.sight import unit
from store.clock import Reading
from store.database import FILE_NAME
from store.store import Store
from tests.eyes.room import cup, line
from tests.mind.week import GREETING, PREFERENCE, SILENCE, Household
from tests.voice.home import Scripted, voice
from tools.bench.month import Day, Plan
from tools.running import LOG_FILE, start_logging

RESIDENTS = ("Annika", "Samwise", "Priya")
THINGS = ("wallet", "umbrella", "keys", "ladder", "violin", "charger", "scarf", "stamps", "torch")
PLACES = ("attic", "top drawer", "car", "garage", "hall", "kitchen", "shed")
REFLECTION = {"decision": "reflect", "reason": "news", "words": "Someone calls at this hour."}
WAKING_HOURS = (8, 22)
PHOTO_DAYS = (1, 2, 3)  # of each week: the quota bites on these, and retention on the others
STEP = MICROPHONE_RATE // 5
VOICE = voice(1)


class HashedWords:
    """Stands in for the text embedder: texts that share words are alike."""

    def embed(self, texts):
        vectors = np.zeros((len(texts), 384), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in ["", *text.lower().split()]:
                vector += np.random.default_rng(zlib.crc32(word.encode())).normal(size=384)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    embed_words = embed


class Ears(Scripted):
    async def classify(self, samples):
        return [SoundLabel("Speech", 0.9), SoundLabel("Dishes", 0.3)]


class Month(Household):
    photo_shape = (720, 960, 3)

    def __init__(self, data_dir, plan):
        self.ears = Ears(self)
        lenses, ears = ("faces", "vlm", "instances", "ocr"), partial(contextlib.nullcontext, self.ears)
        memory = {"quota_megabytes": plan.quota_megabytes, "raw_media_hours": plan.raw_media_hours}
        memory["unnamed_days"] = plan.unnamed_days
        with mock.patch(
            "controller.wiring.Store", partial(Store, embedder=HashedWords(), clock=self._uptime)
        ):
            super().__init__(
                *(data_dir, {"Agreement": {"yes": False}}, lenses, {"sounds": ears}),
                cameras=[{"id": "door"}, {"id": "hall"}],
                memory=memory,
                dreams={},
                object_learning={},
            )
        self.plan, self.dice, self.noise = plan, random.Random(0), np.random.default_rng(0)
        self.residents = {name: self.looks() for name in RESIDENTS}
        self.mugs = [self.looks() for _ in range(3)]
        self.vlm.answers["PhotoDescription"] = {"description": "A kite over a beach", "answer": ""}
        self.vlm.answers["Sighting"] = {"answer": "A teapot", "shown": True, "confidence": 0.8, "doubts": []}
        self.vlm.answers["Sighting"] |= {"picture_1": "A table", "picture_2": "A hall"}
        self._tidy, self.store.tidy = self.store.tidy, self._watched_tidy
        self._begin_day()

    @contextlib.asynccontextmanager
    async def running(self):
        """With no echo canceller, which would take a third of the time."""
        async with super().running(with_line=False):
            self.line = await self.commands.connect_line(buffer_frames=0, echoes=False)
            self.commands.recorder.start()
            yield self

    async def play(self, samples):
        """In longer steps than the tests of turn-taking need."""
        for start in range(0, len(samples), STEP):
            block = samples[start : start + STEP]
            self.clock.seconds += STEP / MICROPHONE_RATE
            self.played = [self.line and self.line.exchange(np.pad(block, (0, STEP - len(block))))]
            await self.controller.settle()

    async def say(self, words):
        await super().say(words, VOICE)

    async def stored(self):
        """Only waits: reading the turns back would count as the controller's growing work."""
        await asyncio.gather(*map(asyncio.wrap_future, self._writes))

    async def until_done(self, command):
        task = asyncio.ensure_future(command)
        while not task.done():
            await (
                self.hear_out() if self.controller.conversation.turns else asyncio.wait([task], timeout=0.002)
            )
        return task.result()

    def _uptime(self):
        return Reading(self.clock.wall(), "the only boot", self.clock.seconds)

    def _begin_day(self):
        self.removed, self.most_bytes, self.reply_ms = Counter(), 0, []
        self.began_cpu, self.began_log = time.process_time(), bytes_in(self.data_dir, f"{LOG_FILE}*")

    async def _watched_tidy(self, limits):
        """The data directory is at its largest just before a sweep."""
        self.most_bytes = max(self.most_bytes, bytes_in(self.data_dir, "**/*"))
        tidied = await self._tidy(limits)
        self.removed.update(asdict(tidied))
        return tidied

    def looks(self):
        return unit(self.noise.normal(size=128))

    async def live(self, day):
        """From eight in the morning to the small hours."""
        plan, (first, last) = self.plan, WAKING_HOURS
        names = RESIDENTS * plan.visits
        for number in range(plan.visits):
            await self.skip_to(day, first + (last - first) * number / plan.visits)
            self.forms["Deliberation"] = (SILENCE, GREETING, REFLECTION, SILENCE)[number % 4]
            await self.visit_by(names[number], day, number)
            for name in self.dice.choices(RESIDENTS, k=plan.passers_by):
                await self.enter(self.residents[name], seconds=2.5)
                await self.leave(2.5)
        await self.skip_to(day, last)
        await self.faults()
        for hour in (25, 26, 28):
            await self.skip_to(day, hour)
            await self.pass_time(60, 30)
        await self.stored()

    async def visit_by(self, name, day, number):
        """Every visit has a question in it, and one of the other things that people do."""
        guests = [self.looks()] if day and number % 5 == 2 else []
        self.cameras["hall"].show()
        await self.enter(self.residents[name], *guests, seconds=4)
        deed = DEEDS[(day * self.plan.visits + number) % len(DEEDS)]
        if day == 0 and number < len(RESIDENTS):
            await self.tell(f"I am {name}", "set_name", name=name)
        else:
            await deed(self, day)
        await self.ask_where(self.dice.choice(RESIDENTS))
        if day % 7 in PHOTO_DAYS and deed is not Month.send_a_photo:
            await self.send_a_photo(day)
        await self.leave(2.5)
        await self.pass_time(60, 30)

    async def ask_where(self, name):
        """The processor time of every thread, from the question to the reply's first sound."""
        await self.stored()
        self.chat.script, began = {}, time.process_time()
        words = f"Where has {name} put the {self.dice.choice(THINGS)}?"
        asking = asyncio.create_task(self.commands.ask(words))
        while not any(turn.state == "speaking" for turn in self.controller.conversation.turns):
            assert not asking.done(), "the question was not answered"
            await self.controller.settle()
        self.reply_ms.append(1000 * (time.process_time() - began))
        await self.hear_out()
        await asking

    async def note_something(self, day):
        thing, place = self.dice.choice(THINGS), self.dice.choice(PLACES)
        fact = f"The {thing} is in the {place} since day {day}"
        await self.tell(fact, "remember", fact=fact, subject=thing, attribute="location", value=place)

    async def leave_a_message(self, day):
        name, text = self.dice.choice(RESIDENTS), f"Bring {self.dice.choice(THINGS)} {day}"
        await self.tell(f"Tell {name} to {text}", "remind", text=text, person=name)

    async def put_a_mug_down(self, day):
        left = self.dice.choice((0.1, 0.4, 0.7))
        self.lenses["instances"].found = self.dice.choice([*self.mugs, self.looks()])
        self.lenses["ocr"].found = [line(f"Best before {self.dice.getrandbits(40):x}", left + 0.02, 0.55)]
        self.cameras["hall"].show(cup(left))
        await self.pass_time(14, 1)
        self.lenses["ocr"].found = ()

    async def talk_aside(self, day):
        await self.tell(f"Dinner is ready, {day} times", "stay_silent", reason="not for me")

    async def state_a_wish(self, day):
        await self.tell(PREFERENCE)

    async def interrupt(self, day):
        self.chat.script = {"story": "Once upon a time there was a very long story indeed."}
        await self.say("Tell me a story")
        await self.wait_until(lambda: self.sounding)
        await self.tell("That will do")

    async def ask_it_to_look(self, day):
        self.chat.script = {"table?": ToolCall("look", {"question": "What is on the table?"})}
        await self.type("What is on the table?")

    async def save_the_minute(self, day):
        await self.commands.save_last_minute()

    async def send_a_photo(self, day):
        file = io.BytesIO()
        PIL.Image.fromarray(self.noise.integers(0, 256, self.photo_shape, np.uint8)).save(
            file, "JPEG", quality=98
        )
        self.chat.script = {}
        assert (await self.until_done(photos.ask(self.commands, "What is this?", [file.getvalue()]))).stored

    async def faults(self):
        """A model and a camera fail and recover, so that parts are opened anew and the log is written."""
        self.chat.error = Fault("The chat server has gone", "start it")
        await self.type("Are you there?")
        self.chat.error = None
        camera = self.controller.parts.components["camera hall"]
        camera.keep_failing(Fault("The camera was unplugged", "plug it in"))
        await self.pass_time(3)
        camera.keep_failing(None)
        await self.pass_time(10)

    async def measure(self):
        """The harness first drops what it has kept for tests to look at."""
        cpu_seconds = time.process_time() - self.began_cpu
        outcomes, problems = Counter(self.outcomes), await self.store.verify()
        for part in (self.asr, self.chat, self.tts, self.ears, self.detector, *self.lenses.values()):
            part.requests.clear()
        for kept in (self.turns, self._writes, self.vlm.shown):
            kept.clear()
        gc.collect()
        process = psutil.Process()
        day = Day(
            resident_mb=round(process.memory_info().rss / 1e6, 1),
            objects=len(gc.get_objects()),
            threads=process.num_threads(),
            handles=process.num_fds(),
            log_kb=round((bytes_in(self.data_dir, f"{LOG_FILE}*") - self.began_log) / 1e3, 2),
            database_mb=round(bytes_in(self.data_dir, FILE_NAME) / 1e6, 2),
            disk_mb=round(self.most_bytes / 1e6, 2),
            reply_ms=round(median(self.reply_ms), 1),
            cpu_seconds=round(cpu_seconds, 1),
            answered=outcomes["answered"],
            failed=outcomes["failed"] - 1,
            expired=self.removed["expired"],
            strangers=self.removed["strangers"],
            over_quota=self.removed["over_quota"],
            problems=len(problems),
        )
        self._begin_day()
        return day


DEEDS = (
    Month.note_something,
    Month.put_a_mug_down,
    Month.leave_a_message,
    Month.talk_aside,
    Month.send_a_photo,
    Month.put_a_mug_down,
    Month.interrupt,
    Month.ask_it_to_look,
    Month.put_a_mug_down,
    Month.state_a_wish,
    Month.save_the_minute,
)


def bytes_in(folder, pattern):
    """Without the empty markers, which the writer may remove at any moment."""
    files = [file for file in folder.glob(pattern) if file.suffix != ".unsettled"]
    return sum(file.stat().st_size for file in files if file.is_file())


async def main(plan, data_dir):
    random.seed(0)  # when it dreams
    start_logging(data_dir)
    logging.getLogger().handlers[0].setLevel(logging.ERROR)  # the planned faults go to the file alone
    async with Month(data_dir, plan).running() as home:
        for day in range(plan.days):
            await home.live(day)
            print(json.dumps(asdict(await home.measure())), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="egg-month-") as scratch:
        asyncio.run(main(Plan(**json.loads(sys.argv[1])), Path(scratch)))
