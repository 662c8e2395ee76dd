"""No real face model runs here: the votes are scripted, and the engine runs untrained networks."""

import contextlib

import cv2
import numpy as np
import pytest
from onnx import helper

from behaviors.dream import votes
from config.settings import Settings
from models import jury, weights
from store import portraits
from store.forgetting import Person
from store.records import SightingRecord
from store.sight_records import FaceRecord, Likeness
from tests.dreams.night import DAY, TODAY
from tests.eyes.room import direction
from tests.eyes.test_models import network, untrained_face_models
from tests.store.helpers import turn, write

ALL = ("adaface", "sface", "mobilefacenet")
SAME, OTHER = direction(1), direction(0, 1)


class Faces:
    """Stands in for the jury. A portrait's shade says which face it is."""

    def __init__(self):
        self.present, self.faces, self.shown = {"yunet", *ALL}, [], 0

    async def judge(self, portrait):
        self.shown += 1
        quality, vectors = self.faces[round(portrait.mean() / 10)]
        return quality, {
            f"{name} {name}": vector.tobytes() for name, vector in zip(ALL, vectors, strict=True)
        }

    def visit(self, entity, time, vectors=(SAME,) * 3, quality=0.9, camera="door"):
        picture = cv2.imencode(".jpg", np.full((8, 8, 3), 10 * len(self.faces), np.uint8))[1].tobytes()
        self.faces.append((quality, vectors))
        return [
            SightingRecord(time, camera, entity, "person", True),
            FaceRecord(time, entity, Likeness("sface", SAME.tobytes(), picture)),
            SightingRecord(time + 10, camera, entity, "person", False),
        ]


@pytest.fixture
def faces(monkeypatch):
    faces = Faces()
    monkeypatch.setattr(weights, "is_present", lambda name: name in faces.present)
    monkeypatch.setattr(jury, "Jury", lambda _: contextlib.nullcontext(faces))
    return faces


async def proposals(night):
    return await night.store.query(votes.pairs, jury.jurors(night.board.settings))


async def test_two_votes_merge_which_rebuilds_the_day_and_so_does_undoing_it(begin, faces):
    night = await begin()
    await write(
        night.store, *faces.visit("aaaa", TODAY - DAY), *faces.visit("bbbb", TODAY - 2 * DAY, (OTHER,) * 3)
    )
    await night.dream()
    await write(night.store, *faces.visit("cccc", TODAY, (SAME, SAME, OTHER)))
    await night.store.rename("cccc", "Ann")
    dream = await night.dream()
    assert (dream.merged, dream.days, faces.shown) == (1, ("2027-01-15", "2027-01-14"), 3)
    assert "People: Ann" in (await night.told())[1].summary
    [merge] = await night.store.query(portraits.merges, 9)
    assert merge.reason == "2 of 3 voted for it (adaface 1.00, sface 1.00, mobilefacenet 0.00)"
    await night.store.unmerge(merge.alias)
    dream = await night.dream()
    assert (dream.merged, dream.days) == (0, ("2027-01-14",)) and "Ann" not in (await night.told())[1].summary
    await night.store.forget(Person("Ann"))
    assert await night.rows("SELECT count(*) FROM portrait") == [(6,)] and await night.store.verify() == []


@pytest.mark.parametrize(
    ("second", "names", "talked", "merged"),
    [
        ({"time": TODAY + 60}, ("Sam", "sam lee"), False, 1),
        ({"time": TODAY + 5, "camera": "desk"}, (), False, 1),
        ({"time": TODAY + 60, "vectors": (SAME, OTHER, OTHER)}, (), False, 0),
        ({"time": TODAY + 60}, ("Sam Lee", "Sam Hill"), False, 0),
        ({"time": TODAY + 5}, (), False, 0),
        ({"time": TODAY + 60}, (), True, 0),
    ],
)
async def test_who_may_be_merged(begin, faces, second, names, talked, merged):
    night = await begin()
    await write(night.store, *faces.visit("aaaa", TODAY), *faces.visit("bbbb", **second))
    for entity, name in zip(("aaaa", "bbbb"), names, strict=False):
        await night.store.rename(entity, name)
    if talked:
        await write(night.store, turn("Hello", time=TODAY, present=("aaaa", "bbbb")))
    assert (await night.dream()).merged == merged and await proposals(night) == []


async def test_a_face_that_is_like_two_different_people_is_only_proposed(begin, faces):
    night = await begin()
    visits = (faces.visit(entity, TODAY + time) for entity, time in (("aaaa", 0), ("bbbb", 5), ("cccc", 60)))
    await write(night.store, *(record for visit in visits for record in visit))
    assert (await night.dream()).merged == 0 and [pair.contested for pair in await proposals(night)] == [
        True
    ] * 2


async def test_one_model_only_proposes_and_a_declined_proposal_stays_declined(begin, faces):
    faces.present = {"yunet", "sface"}
    night = await begin()
    await write(night.store, *faces.visit("aaaa", TODAY), *faces.visit("bbbb", TODAY + 60))
    assert (await night.dream()).merged == 0 and len(await proposals(night)) == 1
    await night.store.commit(portraits.keep_apart, TODAY, "bbbb", "aaaa")
    faces.present |= set(ALL)
    assert (await night.dream()).merged == 0 and await proposals(night) == []


def test_a_poor_face_counts_for_little():
    template = votes.template([(0.9, SAME.tobytes()), (0.1, OTHER.tobytes())])
    assert template[:2] == pytest.approx([0.994, 0.110], abs=0.001)


async def test_each_network_gets_the_aligned_face_in_its_own_colour_order(tmp_path, monkeypatch):
    untrained_face_models(tmp_path / "yunet", tmp_path / "sface")
    for name in ("adaface", "mobilefacenet"):  # each gives the brightest value of its three channels
        network(
            tmp_path / name,
            112,
            [helper.make_node("GlobalMaxPool", ["in"], ["out"])],
            {},
            [("out", [1, 3, 1, 1])],
        )
    monkeypatch.setattr(weights, "location", lambda name: tmp_path / name)
    portrait = np.zeros((160, 160, 3), np.uint8)
    async with jury.Jury(jury.jurors(Settings())) as models:
        assert await models.judge(portrait) == (0, {f"{name} {name}": b"" for name in ALL})
        portrait[64:96, 64:96] = (255, 255, 153)
        quality, vectors = await models.judge(portrait)
    adaface, sface, mobilefacenet = (np.frombuffer(vector, np.float32) for vector in vectors.values())
    assert quality > 0 and sface.shape == (128,)
    assert adaface == pytest.approx(direction(1, 1, 0.2)[:3]) == mobilefacenet[::-1]
