"""A household on the injected clock, through the real tree. The test scripts the models by form."""

import contextlib
import json
from datetime import datetime, timedelta
from functools import partial

from models.roles import ToolCall
from tests.dreams.night import FORMS
from tests.eyes.room import ANN, BOB, Room, face, person
from tests.voice.home import Chat

SAM = BOB
PREFERENCE = "Please keep your answers very short"
PARCEL, BINS, PLANTS = "The parcel is here", "Take the bins out", "Water the plants"
SILENCE = {"decision": "silence", "reason": "nothing needs saying", "words": ""}
GREETING = {"decision": "speak", "reason": "they just came in", "words": "Welcome back."}
REVIEW = {
    "sentiment": "neutral",
    "affect": "calm",
    "behaviour": "made a remark",
    "relationship": "wanted to be heard",
    "feedback": "",
    "lesson": None,
}
BREVITY = {"quote": "keep your answers very short", "kind": "preference", "text": "Very short answers"}


def review(request):
    states_it = f'The person said: "{PREFERENCE}' in request.messages[-1].content
    return REVIEW | {"lesson": BREVITY | {"replaces": ""} if states_it else None}


class Thinker(Chat):
    """Answers a form from `home.forms`, by its name: a dict, raw text, or a function of the request."""

    thinking = 0  # how many forms it is working on

    async def stream(self, request):
        if not request.schema:
            async for piece in super().stream(request):
                yield piece
            return
        self.thinking += 1
        try:
            await self._take(request)
        finally:
            self.thinking -= 1
        answer = self.home.forms[request.schema["title"]]
        answer = answer(request) if callable(answer) else answer
        yield answer if isinstance(answer, str) else json.dumps(answer)

    def asked(self, form):
        return [each for each in self.requests if each.schema and each.schema["title"] == form]


class Household(Room):
    """It begins at eight on a Monday morning, local time."""

    def __init__(self, data_dir, forms=None, lenses=("faces", "vlm"), stand_ins=None, **settings):
        thinker = Thinker(self)
        defaults = {"noticing": {}, "social": {}, "object_learning": {"enabled": False}}
        stand_ins = {"chat": partial(contextlib.nullcontext, thinker)} | (stand_ins or {})
        super().__init__(data_dir, lenses, stand_ins=stand_ins, **defaults | settings)
        self.chat = thinker
        self.monday = datetime(2027, 1, 18)
        self.clock.began = (self.monday + timedelta(hours=8)).timestamp()
        self.forms = FORMS | {"Deliberation": SILENCE, "Review": review} | (forms or {})
        self.vlm.answers["Grounding"] = {"changed": True, "account": "A person stands by the door"}

    @property
    def unasked(self):
        return [turn for turn in self.turns if turn.source == "unasked"]

    @property
    def said_unasked(self):
        return [turn.reply for turn in self.unasked if turn.outcome == "answered"]

    async def idle(self, seconds, step=0.25):
        """The cameras go on giving frames through a long step."""
        for _ in range(round(seconds / step)):
            self.clock.seconds += step - 0.25
            for camera in self.cameras.values():
                camera.fresh()
            await super().idle(0.25)

    async def pass_time(self, seconds, step=1):
        """Whatever it begins to say meanwhile is played to its end."""
        end = self.clock.seconds + seconds
        while self.clock.seconds < end:
            await self.idle(step, step)
            if self.controller.conversation.turns:
                await self.hear_out()

    async def skip_to(self, day, hour, minute=0):
        """Day 0 is Monday."""
        moment = self.monday + timedelta(days=day, hours=hour, minutes=minute)
        self.clock.seconds = moment.timestamp() - self.clock.began - 1
        await self.pass_time(1)

    async def enter(self, *who, seconds=8):
        places = [0.1 + 0.5 * number for number in range(len(who))]
        self.door.show(*map(person, places))
        if "faces" in self.lenses:
            self.lenses["faces"].found = list(map(face, who, places))
        await self.pass_time(seconds, 0.5)

    async def leave(self, seconds=4):
        await self.enter(seconds=seconds)

    async def tell(self, words, tool=None, **arguments):
        self.chat.script = {words: ToolCall(tool, arguments)} if tool else {}
        turn = await self.talk(words)
        await self.stored()
        return turn

    async def meet(self, who, name):
        await self.enter(who)
        await self.tell(f"I am {name}", "set_name", name=name)


async def _live(home):
    await home.meet(ANN, "Annika")
    await home.tell("When Samwise comes by, say the parcel is here", "remind", text=PARCEL, person="Samwise")
    await home.tell("Remind me at six about the bins", "remind", text=BINS, time="6 pm")
    await home.leave()
    await home.skip_to(0, 18)  # the bins are due, and the room is empty
    await home.pass_time(5)
    await home.skip_to(0, 19)
    await home.enter(ANN)
    await home.leave()

    await home.skip_to(1, 9)
    await home.meet(SAM, "Samwise")
    await home.pass_time(8)
    await home.tell("I am looking after a quokka this week")
    await home.leave()
    await home.pass_time(50, 5)
    home.forms["Deliberation"] = {"decision": "reflect", "reason": "news", "words": "Samwise calls early."}
    await home.skip_to(1, 12)
    await home.enter(SAM)
    await home.leave()

    await home.skip_to(2, 9)
    home.forms["Deliberation"] = SILENCE
    await home.enter(ANN)
    await home.tell(PREFERENCE)
    await home.leave()
    await home.pass_time(50, 5)

    home.forms["Deliberation"] = GREETING  # from now on the model always wants to talk
    for minute in range(10):  # in and out, ten times
        await home.skip_to(3, 9, minute)
        await home.enter(ANN, seconds=4)
        await home.leave(3)

    for minute in range(0, 60, 12):  # five arrivals in an hour
        await home.skip_to(4, 9, minute)
        await home.enter(SAM if minute % 24 else ANN, seconds=5)
        await home.leave(3)

    await home.skip_to(5, 9)
    await home.commands.remind(PLANTS, "10:00 am", "", "")
    await home.skip_to(5, 10)
    await home.pass_time(5)
    await home.skip_to(5, 11)
    await home.enter(SAM)
    await home.leave()

    await home.skip_to(6, 9)
    home.forms["Deliberation"] = SILENCE
    await home.enter(ANN)
    await home.tell("What is for lunch?")
    await home.leave()
    await home.skip_to(6, 23)
    await home.pass_time(2)


@contextlib.asynccontextmanager
async def lived_week(tmp_path):
    """Monday morning to Sunday night have passed, and the controller still runs."""
    dreams = {"interval_seconds": (4 * 3600, 4 * 3600)}
    async with Household(tmp_path / "data", dreams=dreams).running() as home:
        await _live(home)
        await home.stored()
        yield home
