import asyncio
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from playwright.sync_api import expect

from store.records import SightingRecord
from store.sight_records import (
    FaceRecord,
    Finding,
    Likeness,
    Match,
    ObjectRecord,
    ReadingRecord,
    TextFragment,
)
from store.store import Store
from tests.shared import shared
from tests.store.helpers import NOON, write
from ui.pages.albums import CARDS_A_STEP

MARKUP = "<img src=x onerror=alert(1)>"


def stock(data_dir):
    def likeness(shade):
        picture = cv2.imencode(".jpg", np.full((40, 30, 3), shade, np.uint8))[1].tobytes()
        return Likeness("m", np.float32([1]).tobytes(), picture)

    finding = Finding("cup", "mug", "amber, with a chip", True, 0.9)
    fragment = TextFragment(MARKUP, 0.9, ((0, 0), (1, 0), (1, 1), (0, 1)), "RapidOCR")
    records = [
        *(SightingRecord(NOON, "door", entity, "person", True) for entity in ("aaaa", "bbbb")),
        *(SightingRecord(NOON, "hall", f"passer-{number}", "person", True) for number in range(CARDS_A_STEP)),
        FaceRecord(NOON, "aaaa", likeness(90)),
        FaceRecord(NOON, "bbbb", likeness(140), Match("aaaa", "face similarity 0.81")),
        ObjectRecord(NOON, "cccc", finding, likeness(190)),
        ObjectRecord(NOON, None, Finding("dog", "shadow", "a dark patch", False, 0.8), likeness(20)),
        ReadingRecord(NOON, "door", "cccc", (fragment,), likeness(240).picture),
    ]

    async def fill():
        async with Store(data_dir).connect() as store:
            await write(store, *records)

    with ThreadPoolExecutor() as pool:  # Playwright has this thread's event loop
        pool.submit(asyncio.run, fill()).result()


def test_people_and_things_are_shown_and_put_right(stopped_egg, browse):
    stock(stopped_egg.data_dir)
    page = browse(stopped_egg.start())
    profiles = page.get_by_test_id("profile")

    def click(name, within=page):
        within.get_by_role("button", name=name, exact=True).click()

    page.goto("/objects")
    expect(profiles).to_contain_text(f"Reads: {MARKUP}")
    expect(page.get_by_text("Proposed as dog, seen as shadow")).to_be_visible()

    page.goto("/people")
    expect(page.get_by_test_id("passer")).to_have_count(CARDS_A_STEP - 1)
    click("Show more")
    expect(page.get_by_test_id("passer")).to_have_count(CARDS_A_STEP)
    click("Rename")
    page.get_by_role("textbox").fill(MARKUP)
    click("Save")
    expect(profiles.get_by_role("heading")).to_have_text(MARKUP)
    page.get_by_text("Merges (1)").click()
    expect(profiles).to_contain_text("face similarity 0.81")
    click("Split")
    expect(profiles).to_have_count(2)
    click("Merge", profiles.filter(has_text="Unnamed person bbbb"))
    click(MARKUP)
    expect(profiles).to_have_count(1)
    click("Don't remember")
    click("Stop remembering")
    click("Forget for good")
    click("Close")
    expect(profiles).to_have_count(0)
    expect(page.get_by_text("2 face vectors, with no name or picture")).to_be_visible()


def test_the_vision_page_streams_under_an_overlay(stopped_egg, browse):
    video = str(shared("data/video/signing-book.mp4"))
    stopped_egg.configure(cameras=[{"id": "hall", "source": video}, {"id": "gone", "source": "/absent.mp4"}])
    page = browse(egg := stopped_egg.start())
    page.goto("/vision")
    page.wait_for_function("document.querySelector('.picture img')?.naturalWidth == 640")
    expect(page.locator(".overlay text").filter(has_text="person")).to_be_visible(timeout=30_000)
    expect(page.get_by_test_id("attention")).to_contain_text("The person on hall")
    page.get_by_role("button", name="Focus").nth(1).click()
    expect(page.get_by_text("that camera is not live")).to_be_visible()

    assert egg.http.get("/api/cameras/gone/stream.mjpg").status_code == 404
    with egg.http.stream("GET", "/api/cameras/hall/stream.mjpg") as stream:
        received = b""
        for chunk in stream.iter_bytes():
            if (received := received + chunk).count(b"Content-Type: image/jpeg") > 3:
                break
    pictures = [part.partition(b"\r\n\r\n")[2] for part in received.split(b"--frame")[1:4]]
    assert len(set(pictures)) == 3 and all(picture.startswith(b"\xff\xd8") for picture in pictures)
