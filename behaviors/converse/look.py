"""The tool that answers a question about the room, from the frames of the moment that it was asked."""

from __future__ import annotations

import asyncio
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
from pydantic import Field

from config.faults import Fault
from drivers.camera import Frame
from models.detector import within
from models.lenses import VLM_SIDE
from models.roles import Image
from store.photo_records import KeptFrame, LookRecord

from ..blackboard import Blackboard, TurnView
from ..scene import Scene
from ..sense.pictures import people_in
from . import forms
from .tools import Action

FRESH_SECONDS = 2.5
_WHOLE = (0, 0, 1, 1)


class Look(Action):
    """Look through your cameras, to answer a question about what is there now."""

    tool_name = "look"
    has_side_effects = False
    quotes_the_world = True
    preface = "Let me look."
    seconds = 60
    calls_a_turn = 1

    question: str = Field(min_length=1, max_length=300)

    @classmethod
    def why_not(cls, board: Blackboard) -> str | None:
        if not any(camera.part for camera in board.cameras.values()):
            return "no camera is live"
        return None if board.lenses.vlm.part else "there is no vision model"

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        draft = turn.draft
        frames = {
            name: frame for name, frame in draft.scene.frames if draft.began_at - frame.at <= FRESH_SECONDS
        }
        if not frames:
            raise Fault("No camera had a fresh picture when the question was asked", "ask again")
        async with board.lenses.vlm.use() as model:
            groups = [[name] for name in frames] if model.compares else [list(frames)]
            pictures = await asyncio.to_thread(lambda: [_picture(frames, group) for group in groups])
            # Asked about one part of a sheet, a small model makes it up from the camera's name.
            apart = list(frames) if len(groups) == len(frames) else []
            filled = (await model.ask(forms.look_form(apart), pictures, self.question)).model_dump()
        seen = [f'Camera {name}: "{filled[f"picture_{n}"]}".' for n, name in enumerate(apart, 1)]
        answer = _in_words(filled, seen or [f"Cameras: {_detected(draft.scene, list(frames))}."])
        jpegs = await asyncio.to_thread(
            lambda: [cv2.imencode(".jpg", each)[1].tobytes() for each in pictures]
        )
        kept = (_kept(board, draft.scene, group, jpeg) for group, jpeg in zip(groups, jpegs, strict=True))
        draft.looks.append(
            LookRecord(board.clock.wall(), forms.name_of(model), answer, tuple(filter(None, kept)))
        )
        return answer


def _picture(frames: Mapping[str, Frame], cameras: Sequence[str]) -> Image:
    """One camera's frame, or a labelled sheet of several for a model that takes one picture."""
    if len(cameras) == 1:
        return within(frames[cameras[0]].image, VLM_SIDE)
    across = math.ceil(math.sqrt(len(cameras)))
    side = VLM_SIDE // across
    sheet = np.zeros((side * math.ceil(len(cameras) / across), side * across, 3), np.uint8)
    for number, camera in enumerate(cameras):
        tile = within(frames[camera].image, side)
        top, left = (side * place for place in divmod(number, across))
        sheet[top : top + tile.shape[0], left : left + tile.shape[1]] = tile
        for colour, thickness in (((0, 0, 0), 4), ((255, 255, 255), 1)):
            cv2.putText(sheet, camera, (left + 4, top + 18), cv2.FONT_HERSHEY_SIMPLEX, 0.6, colour, thickness)
    return sheet


def _in_words(filled: Mapping[str, Any], seen: Sequence[str]) -> str:
    doubts = [] if filled["shown"] else ["the pictures may not show it"]
    doubts += [doubt[:100] for doubt in filled["doubts"][:2] if doubt]
    sure = f"Confidence: {filled['confidence']:.0%}. Doubt: {'; '.join(doubts) or 'none given'}."
    return " ".join([f'You see: "{filled["answer"]}".', sure, *seen])


def _kept(board: Blackboard, scene: Scene, cameras: Sequence[str], jpeg: bytes) -> KeptFrame | None:
    """Not a picture that may show someone of whom none is to be kept."""
    tracks = {view.camera: view.tracks for view in scene.views if view.camera in cameras}
    people = people_in(board, _WHOLE, [track for seen in tracks.values() for track in seen])
    if people is None or (len(tracks) < len(cameras) and not board.settings.identity.enabled):
        return None
    age = board.clock.now() - min(frame.at for name, frame in scene.frames if name in cameras)
    return KeptFrame(board.clock.wall() - age, _detected(scene, cameras), jpeg, people)


def _detected(scene: Scene, cameras: Sequence[str]) -> str:
    tracks, captions = {view.camera: view.tracks for view in scene.views}, []
    for camera in cameras:
        counts = Counter(track.label for track in tracks.get(camera, ()))
        captions.append(
            f"{camera} ({', '.join(f'{n} {label}' for label, n in counts.items()) or 'nothing detected'})"
        )
    return ", ".join(captions)
