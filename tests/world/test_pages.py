"""The world's page and routes, and drawing zones, on a running controller."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from store.store import Store
from store.world.ontology import IN_VIEW, LEFT
from store.world.records import Observed, Snapshot, WorldRecord
from tests.looks.photo_room import picture
from tests.panel.conftest import browse  # noqa: F401
from tests.shared import shared
from tests.store.helpers import write
from ui.pages.world import SLIDING_SECONDS

MARKUP = "<img src=x onerror=alert(1)>"
HOUR = 3600


def stock(data_dir):
    """Three hours ago a cup stood on the desk, and an hour later, learned late, at the sink."""

    def said(hours_ago, source="door", late=0, photo=None, **values):
        held = time.time() - hours_ago * HOUR
        return WorldRecord(held + late, (Observed("mug", "cup", source, held, values, snapshot=photo),))

    records = [
        said(3, is_a="cup", presence=IN_VIEW, across=0.2, zone=MARKUP),
        said(2.9, "the vision model", is_a="vase"),
        said(2, late=HOUR / 2, photo=Snapshot(picture()), across=0.9, zone="sink"),
        said(1, presence=LEFT),
    ]

    async def fill():
        async with Store(data_dir).connect() as store:
            await write(store, *records)

    with ThreadPoolExecutor() as pool:  # Playwright has this thread's event loop
        pool.submit(asyncio.run, fill()).result()


def test_the_past_is_a_slide_away_and_an_answer_shows_its_photo(stopped_egg, browse):  # noqa: F811
    stock(stopped_egg.data_dir)
    page = browse(egg := stopped_egg.start())
    egg.ask("Where did I leave my cup?")
    page.wait_for_function("document.querySelector('[data-testid=last-seen] img')?.naturalWidth == 60")
    assert "query_world" in [tool["function"]["name"] for tool in egg.models.prompts[-1]["tools"]]

    page.goto("/world")
    summary, slider = page.get_by_test_id("summary"), page.get_by_role("slider")
    expect(summary).to_contain_text("a cup in the sink area, 1 hour ago")
    slider.click(position={"x": slider.bounding_box()["width"] / 6, "y": 10})
    expect(page.locator(".sighting")).to_contain_text(f"in the {MARKUP} area")
    expect(page.get_by_test_id("conflict")).to_contain_text("door says cup, but the vision model says vase")
    page.wait_for_timeout(2000 * SLIDING_SECONDS)  # for the throttled slider's last event
    page.get_by_label("Go to").fill("105 minutes ago")
    page.keyboard.press("Enter")
    expect(page.locator(".sighting")).to_contain_text("in the sink area")
    page.get_by_text("Only what was known then").click()
    expect(page.locator(".sighting")).to_contain_text(MARKUP)
    page.get_by_role("button", name="Later change").click()
    expect(page.locator(".sighting")).to_contain_text("gone")
    page.get_by_role("button", name="Now").click()
    expect(page.get_by_test_id("conflict")).to_have_count(0)
    page.locator(".sighting").click()
    expect(page.locator(".change")).to_have_count(4)

    (then,) = egg.http.get("/api/world", params={"at": "90 minutes ago"}).json()["conflicts"]
    assert (then["presence"], then["values"]["zone"]) == (IN_VIEW, "sink")
    assert egg.http.get(f"/api/media/{then['photo']}").content == picture()
    assert egg.http.get("/api/world/mug/history").json()[0]["values"] == {"presence": LEFT}
    assert egg.http.get("/api/world/jug/history").status_code == 404
    assert egg.http.get("/api/world?at=teatime").status_code == 422

    egg.json("memory", "forget", "--matching", "cup", "--yes")
    expect(summary).to_contain_text("Nothing has been seen yet")
    expect(page.get_by_test_id("history")).not_to_contain_text("cup")


def test_a_zone_is_drawn_named_changed_and_removed(stopped_egg, browse):  # noqa: F811
    video = str(shared("data/video/bottle-detection.mp4"))
    stopped_egg.configure(cameras=[{"id": "hall", "source": video}], vision={"detector_model": "absent.pt"})
    page = browse(egg := stopped_egg.start())

    def click(name):
        page.get_by_role("button", name=name).click()

    page.goto("/vision")
    click("Draw a zone")
    page.wait_for_function("document.querySelector('.zone-canvas img')?.naturalWidth")
    canvas = page.get_by_test_id("zone-canvas")
    canvas.hover()  # waits for the dialog to settle
    left, top, width, height = canvas.bounding_box().values()
    page.mouse.move(left + 0.6 * width, top + 0.9 * height)
    page.mouse.down()
    page.mouse.move(left - 30, top + 0.2 * height)
    page.mouse.up()
    click("Save")
    expect(page.get_by_text("A zone needs a name")).to_be_visible()
    page.get_by_label("Name").fill(MARKUP)
    click("Save")
    expect(page.locator(".zones").first).to_have_text(MARKUP)
    (zone,) = egg.http.get("/api/zones").json()
    assert zone["box"] == pytest.approx([0, 0.2, 0.6, 0.9], abs=0.011)

    click("Change")
    page.get_by_label("Name").fill("bed/sofa")
    page.get_by_text("Private: black it out").click()
    click("Save")
    expect(page.get_by_test_id("zone")).to_contain_text("private")
    assert egg.http.get("/api/zones").json() == [zone | {"name": "bed/sofa", "private": True}]

    assert egg.http.put("/api/zones", json=zone | {"box": [0.5, 0, 0.5, 1]}).status_code == 422
    assert egg.http.put("/api/zones", json=zone | {"private": True}).status_code == 204
    assert egg.http.delete("/api/zones/hall/bed/sofa").status_code == 204
    expect(page.get_by_test_id("zone")).to_contain_text([MARKUP])
    expect(page.get_by_test_id("zone")).to_have_count(1)
    click("Remove")
    click("Uncover it")
    expect(page.get_by_test_id("zone")).to_have_count(0)


def test_the_zone_of_a_missing_camera_is_listed_and_can_be_removed(stopped_egg, browse):  # noqa: F811
    stopped_egg.data_dir.mkdir(exist_ok=True)
    bed = '[{"camera": "attic", "name": "bed", "box": [0, 0, 1, 1], "private": true}]'
    (stopped_egg.data_dir / "zones.json").write_text(bed)
    page = browse(egg := stopped_egg.start())
    page.goto("/vision")
    expect(page.get_by_test_id("stray-zone")).to_contain_text("bed, on attic")
    page.get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Uncover it").click()
    expect(page.get_by_test_id("stray-zone")).to_have_count(0)
    assert egg.http.get("/api/zones").json() == []
