"""The real controller, tree, machines and store in a room whose clock, people and models the test plays."""

import asyncio
import contextlib
from functools import partial

import numpy as np

from behaviors.events import Remembered
from config.settings import Settings
from controller.commands import Commands
from controller.eyes import LENSES
from controller.loop import Controller
from controller.sensors import SENSORS
from drivers.clock import RecordingClock
from drivers.sound import MICROPHONE_RATE, SPEAKER_RATE, read_file, silence
from models.roles import Speech, ToolCall, Transcript
from tests.shared import shared
from tests.waiting import until

STEP = 320  # samples: 20 ms
ABSENT = {"microphone", "loudspeaker", "respeaker", "speech check", "sounds", "embeddings", *LENSES, *SENSORS}
WORD_SECONDS = 0.25
SILENT = ToolCall("stay_silent", {"reason": "not for me"})


def clip(name):
    return read_file(shared(f"data/{name}.flac"), 600)


def voice(seconds=1.5):
    """An unbroken vowel that a voice detector takes for speech."""
    times = np.arange(int(seconds * MICROPHONE_RATE)) / MICROPHONE_RATE
    phase = 2 * np.pi * (170 * times + 3 * np.sin(2 * np.pi * 2 * times))
    return (0.04 * sum(np.sin(n * phase) / n**0.5 for n in range(1, 14))).astype(np.float32)


class Scripted:
    """A part that opens at once. Set `error` to fail its requests, or clear `may_answer` to hold them."""

    description = "scripted"

    def __init__(self, home):
        self.home = home
        self.requests = []
        self.error = None
        self.may_answer = asyncio.Event()
        self.may_answer.set()

    async def watch(self, fresh):
        await asyncio.Future()

    async def _take(self, request):
        self.requests.append(request)
        if not self.may_answer.is_set():
            await self.home.controller.board.work.stand_by(self.may_answer.wait())
        if self.error:
            raise self.error


class Recogniser(Scripted):
    words = ""  # or a function of the audio

    async def transcribe(self, samples):
        words = self.words(samples) if callable(self.words) else self.words
        await self._take(samples)
        return Transcript(words, None if words else "empty transcript")


class Chat(Scripted):
    """`script` maps the end of the last message to a reply: text, a call, an error, a wait, or a list."""

    reads_ahead = False

    def __init__(self, home):
        super().__init__(home)
        self.script = {}
        self.cancelled = 0

    async def stream(self, request):
        try:
            await self._take(request)
        except asyncio.CancelledError:
            self.cancelled += 1
            raise
        last = request.messages[-1].content
        reply = next((reply for end, reply in self.script.items() if last.endswith(end)), "Noted, thank you.")
        for piece in reply if isinstance(reply, list) else [reply]:
            if isinstance(piece, Exception):
                raise piece
            if isinstance(piece, asyncio.Event):
                await self.home.controller.board.work.stand_by(piece.wait())
            else:
                yield piece

    @property
    def prompt(self):
        return "\n".join(message.content for message in self.requests[-1].messages)


class Synthesiser(Scripted):
    sound = None  # samples to speak with, in place of a hum

    async def synthesise(self, text):
        await self._take(text)
        length = int(WORD_SECONDS * SPEAKER_RATE * len(text.split()))
        if self.sound is None:
            return Speech(np.full(length, 0.1, np.float32), SPEAKER_RATE)
        part, self.sound = self.sound[:length], np.roll(self.sound, -length)
        return Speech(part, SPEAKER_RATE)


class Home:
    def __init__(self, data_dir, stand_ins=None, real=(), **settings):
        self.clock = RecordingClock(began=1_800_000_000)
        self.asr, self.chat, self.tts = Recogniser(self), Chat(self), Synthesiser(self)
        parts = dict.fromkeys(ABSENT - set(real))
        for name in {"asr", "chat", "tts"} - set(real):
            parts[name] = partial(contextlib.nullcontext, getattr(self, name))
        settings = {"noticing": {"enabled": False}, "social": {"enabled": False}} | settings
        settings.setdefault("dreams", {"enabled": False})  # they start at random
        self.controller = Controller(
            Settings(data_dir=data_dir, **settings), self.clock, parts | (stand_ins or {})
        )
        self.store = self.controller.board.store
        self.controller.listeners.append(self._note)
        self.turns = []  # every one that ended, rejected ones too
        self.played = []  # what the loudspeaker gave in each step, or None
        self.echo_gain = 0
        self.line = None
        self._writes = []
        self._noise = np.random.default_rng(0)

    @contextlib.asynccontextmanager
    async def running(self, with_line=True):
        self.commands = Commands(self.controller)
        async with self.controller.started():
            if with_line:
                self.line = await self.commands.connect_line(buffer_frames=0, echoes=True)
            await self.controller.settle()
            await self.wait(0.3)
            yield self

    def _note(self, event):
        if isinstance(event, Remembered):
            self.turns.append(event.record)
            self._writes += filter(None, [event.stored])

    @property
    def floor(self):
        return self.controller.snapshot.floor

    @property
    def outcomes(self):
        return [turn.outcome for turn in self.turns]

    @property
    def sounding(self):
        return self.played[-1] is not None

    @property
    def seconds_played(self):
        return sum(len(block) for block in self.played if block is not None) / SPEAKER_RATE

    def component(self, name):
        return next(part for part in self.controller.snapshot.components if part.name == name)

    async def play(self, samples):
        for start in range(0, len(samples), STEP):
            block = samples[start : start + STEP]
            block = np.pad(block, (0, STEP - len(block))) + self._noise.normal(0, 0.0005, STEP) + self._echo()
            self.clock.seconds += STEP / MICROPHONE_RATE
            if self.line:
                self.played.append(self.line.exchange(block.astype(np.float32)))
            await self.controller.settle()

    def _echo(self):
        if not self.echo_gain or len(self.played) < 6 or (block := self.played[-6]) is None:
            return 0
        return self.echo_gain * np.interp(np.arange(STEP) * 1.5, np.arange(len(block)), block)

    async def wait(self, seconds):
        await self.play(silence(int(seconds * MICROPHONE_RATE)))

    async def wait_until(self, condition, seconds=120):
        deadline = self.clock.seconds + seconds
        while not condition():
            assert self.clock.seconds < deadline, "it never happened"
            await self.wait(0.02)

    async def becomes(self, name, state):
        """Wait for a part's own thread. The clock moves only through a backoff, so no deadline falls."""

        def arrived():
            self.controller.tick()
            if self.component(name).state == "backoff" != state:
                self.clock.seconds += 0.2
            return self.component(name).state == state

        await until(arrived, 60)

    async def say(self, words, samples=None):
        self.asr.words = words
        await self.play(voice() if samples is None else samples)

    async def hear_out(self):
        await self.wait(0.1)
        await self.wait_until(lambda: not self.controller.conversation.turns)

    async def talk(self, words):
        """Say something, and let the reply play to its end."""
        await self.say(words)
        await self.hear_out()
        return self.turns[-1]

    async def type(self, text):
        asking = asyncio.create_task(self.commands.ask(text))
        count = len(self.turns)
        await self.wait_until(lambda: any(turn.source == "typed" for turn in self.turns[count:]))
        return await asking

    async def stored(self):
        """The stored turns, oldest first."""
        await asyncio.gather(*map(asyncio.wrap_future, self._writes))
        return (await self.store.turns(500))[::-1]
