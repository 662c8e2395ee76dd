"""The real controller in a room where the test decides what the cameras and the vision models find."""

import asyncio
import contextlib
from functools import partial

import numpy as np

from drivers.camera import Frame
from models.roles import Detection, ToolCall
from models.sight import Face, Line, unit
from tests.store.helpers import sql
from tests.voice.home import Home, Scripted

VERDICT = {"whole": True, "noun": "Mug", "appearance": "amber", "agrees": True, "confidence": 0.9}
ANSWERS = {
    "Verdict": VERDICT | {"text_regions": []},
    "SameInstance": {"same": True, "confidence": 0.9},
    "Support": {"supported": True},
    "Description": {"description": "A chipped amber mug"},
    "Continuity": {"same": True, "cues": "red coat", "movement": "a step left", "confidence": 0.8},
}


def direction(*weights):
    return unit(np.pad(np.array(weights, float), (0, 8 - len(weights))))


ANN, BOB = direction(1), direction(0, 1)


def person(left=0.1, **more):
    return Detection("person", 0.99, (left, 0.1, left + 0.25, 0.9), **more)


def face(vector, left=0.1, quality=0.9):
    return Face((left + 0.07, 0.12, left + 0.18, 0.3), quality, vector)


def cup(left=0.6):
    return Detection("cup", 0.99, (left, 0.5, left + 0.15, 0.7))


def line(text, left, top, confidence=0.99):
    corners = ((left, top), (left + 0.1, top), (left + 0.1, top + 0.05), (left, top + 0.05))
    return Line(text, confidence, corners, "scripted")


class Camera(Scripted):
    def __init__(self, home):
        super().__init__(home)
        self.image = np.zeros((96, 128, 3), np.uint8)
        self.found = []

    async def watch(self, fresh):
        self.fresh = fresh
        fresh()
        await asyncio.Future()

    def latest(self):
        self.fresh()
        return Frame(self.image, self.home.clock.now())

    def show(self, *found):
        """Each detection is painted too, so that the sentinel sees it come and go."""
        self.found, self.image = found, np.zeros_like(self.image)
        for each in found:
            left, top, right, bottom = (np.array(each.box) * (128, 96, 128, 96)).astype(int)
            self.image[top:bottom, left:right] = (40, 140, 220)


class Finder(Scripted):
    """Stands in for any model that is shown a picture and gives back `found`."""

    model = "scripted"
    found = ()

    async def _give(self, image, *_):
        await self._take(image)
        return self.found(image) if callable(self.found) else self.found

    detect = faces = propose = outline = refine = embed = read = _give

    async def find(self, image):
        whole = any(image is camera.image for camera in self.home.cameras.values())
        return [each.corners for each in self.found] if whole else []


class VisionModel(Scripted):
    compares = True

    def __init__(self, home):
        super().__init__(home)
        self.answers = {name: dict(answer) for name, answer in ANSWERS.items()}
        self.cancelled = 0
        self.shown = []

    async def ask(self, form, images, label=""):
        self.shown.append(images)
        try:
            await self._take(form.__name__)
        except asyncio.CancelledError:
            self.cancelled += 1
            raise
        return form.model_validate(self.answers[form.__name__])


class Room(Home):
    def __init__(self, data_dir, lenses=(), cameras=({"id": "door"},), stand_ins=None, **settings):
        self.cameras = {camera["id"]: Camera(self) for camera in cameras}
        self.door, self.detector, self.vlm = self.cameras.get("door"), Finder(self), VisionModel(self)
        self.detector.found = lambda image: next(
            (c.found for c in self.cameras.values() if c.image is image), ()
        )
        self.lenses = {name: self.vlm if name == "vlm" else Finder(self) for name in lenses}
        parts = {f"camera {name}": camera for name, camera in self.cameras.items()}
        parts |= self.lenses | {"detector": self.detector}
        openers = {name: partial(contextlib.nullcontext, part) for name, part in parts.items()}
        listed = [{"source": "scripted", **camera} for camera in cameras]
        super().__init__(data_dir, openers | (stand_ins or {}), cameras=listed, **settings)
        self.board, self.data_dir = self.controller.board, data_dir

    async def idle(self, seconds, step=0.25):
        """As `wait`, in long steps and with no sound."""
        for _ in range(round(seconds / step)):
            self.clock.seconds += step
            if self.line:
                self.line.exchange(np.zeros(320, np.float32))
            await self.controller.settle()

    async def visit(self, *found, faces=(), seconds=4):
        self.door.show(*found)
        if "faces" in self.lenses:
            self.lenses["faces"].found = faces
        await self.idle(seconds)
        return self.board.tracks

    async def cards(self, people=True):
        await self.store.labels([])  # waits for the writes
        return (await self.store.album(people)).cards

    async def rows(self, statement):
        await self.store.labels([])
        return sql(self.data_dir, statement)

    async def call(self, tool, **arguments):
        """A typed turn in which the model calls a tool. Returns what it was told."""
        self.chat.script = {"Please.": ToolCall(tool, arguments)}
        await self.type("Please.")
        await self.idle(0.5)
        return self.chat.requests[-1].messages[-1].content
