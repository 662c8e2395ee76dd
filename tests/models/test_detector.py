import asyncio
import csv
import itertools
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import pytest_asyncio

from behaviors.sense.tracking import Tracker
from config.faults import Fault
from config.settings import VisionSettings
from drivers.video_file import VideoFile
from models import weights
from models.detector import DETR_CONFIDENCE, MODEL, open_detector
from tests.shared import shared
from tests.waiting import until

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def detector():
    weights.pull(MODEL)
    async with open_detector(VisionSettings()) as opened:
        yield opened


async def test_counts_match_the_labels_in_the_middle_of_every_interval(detector):
    videos, wrong = {}, []
    for row in csv.DictReader(shared("data/video/labels.tsv").read_text().splitlines(), delimiter="\t"):
        video = videos.get(row["file"]) or VideoFile(shared(f"data/video/{row['file']}"))
        videos[row["file"]] = video
        video.advance_to((float(row["start_s"]) + float(row["end_s"])) / 2)
        found = await detector.detect(video.latest().image)
        if sum(each.label == row["class"] for each in found) != int(row["count"]):
            wrong.append((row, found))
        for each in found:
            left, top, right, bottom = each.box
            assert 0 <= left < right <= 1 and 0 <= top < bottom <= 1
            assert each.confidence >= DETR_CONFIDENCE
    assert len(videos) == 6
    assert wrong == []


async def test_six_people_come_and_go(detector):
    video, tracker = VideoFile(shared("data/video/one-by-one-person-detection.mp4")), Tracker()
    story = ""
    for now in itertools.count(0, 1.5):
        video.advance_to(now)
        if video.ended:
            break
        changes = tracker.update(await detector.detect(video.latest().image), now)
        for sign, tracks in (("-", changes.left), ("+", changes.entered)):
            story += sign * sum(track.label == "person" for track in tracks)
    assert story == "+-" * 6


@pytest.mark.parametrize("shape", [(2160, 3840), (640, 360), (1, 1), (2, 4000)])
async def test_a_blank_picture_of_any_shape_holds_nobody(detector, shape):
    assert not await detector.detect(np.zeros((*shape, 3), np.uint8))


async def test_a_batch_is_stopped_once_nobody_waits_for_it(detector):
    def start():
        return [asyncio.create_task(detector.detect(np.zeros((36, 64, 3), np.uint8))) for _ in range(2)]

    leaving, staying = start()
    await asyncio.sleep(0)
    leaving.cancel()
    assert await staying == []

    callers = start()
    await asyncio.sleep(0)
    batch = detector._next.task
    await until(lambda: detector._worker._inboxes or batch.done())
    for caller in callers:
        caller.cancel()
    await asyncio.wait([batch])
    assert batch.cancelled() and await asyncio.gather(*start()) == [[], []]


async def test_it_gives_way_to_speech_and_its_death_is_a_fault(detector):
    """Last of those that share the detector."""
    child = detector._worker.pid
    assert os.getpriority(os.PRIO_PROCESS, child) >= 10
    os.kill(child, signal.SIGKILL)
    with pytest.raises(Fault, match="died"):
        await detector.watch(lambda: None)


async def test_missing_weights_name_the_command(monkeypatch, tmp_path):
    monkeypatch.setattr(weights, "location", lambda name: tmp_path / name)
    with pytest.raises(Fault, match=f"models pull {MODEL}"):
        await open_detector(VisionSettings()).__aenter__()


async def test_importing_it_loads_no_heavy_library():
    check = "import sys, models.detector; sys.exit('torch' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", check], cwd=Path(__file__).parents[2]) == 0  # noqa: ASYNC221
