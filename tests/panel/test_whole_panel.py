import asyncio
import itertools
import re
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import typer
from playwright.sync_api import expect

from store.records import Naming, Note, TurnRecord
from store.store import Store
from tests.fakes.model_server import ModelServer
from tests.running import Egg, eventually
from tools import cli

expect.set_options(timeout=30_000)

PAGES = ["/", "/tree", "/voice", "/vision", "/people", "/objects", "/memory", "/graph", "/world"]
PAGES += ["/cognition", "/dreams", "/narrative", "/system", "/settings"]
MARKUP = "<img src=x onerror=alert(1)> =SUM(A1)"
PHONE = {"width": 390, "height": 800}


class ProbedEgg(Egg):
    def command(self, *arguments):
        return [sys.executable, str(Path(__file__).with_name("probed.py")), *super().command(*arguments)[1:]]


async def remember_markup(data_dir):
    facts = (Naming(MARKUP), Note(f"The key is in {MARKUP}.", "key", "location", MARKUP))
    turn = TurnRecord("t1", 1.7e9, "voice", MARKUP, MARKUP, "answered", speaker="odd", facts=facts)
    async with Store(data_dir).connect() as store:
        await asyncio.wrap_future(store.write(turn))


@pytest.fixture(scope="module")
def egg(tmp_path_factory):
    """With a camera, and a detector that is missing."""
    folder = tmp_path_factory.mktemp("egg")
    video = cv2.VideoWriter(str(folder / "hall.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 4, (160, 120))
    for number in range(2400):
        video.write(np.full((120, 160, 3), number % 200, np.uint8))
    video.release()
    cameras = [{"id": "hall", "source": str(folder / "hall.avi")}]
    egg = ProbedEgg(folder, ModelServer(), cameras=cameras, vision={"detector_model": str(folder / "gone")})
    asyncio.run(remember_markup(egg.data_dir))
    yield egg.start()
    egg.stop()
    egg.models.close()


def test_every_page_opens_from_the_menu_fits_a_phone_and_shows_markup_as_text(page):
    """The fixture fails on any console error or outside request."""
    links = page.get_by_role("navigation", name="Pages").get_by_role("link")
    assert sorted(link.get_attribute("href") for link in links.all()) == sorted(PAGES)
    page.set_viewport_size(PHONE)
    for path in PAGES:
        page.get_by_role("button", name="Menu", exact=True).click()
        with page.expect_navigation():
            page.locator(f'#menu a[href="{path}"]').click()
        expect(page.locator("[data-drawn]")).to_be_visible()
        expect(page.locator("#menu [aria-current]")).to_have_attribute("href", path)
        expect(page.locator("main .panel").first).to_be_visible()
        expect(page.get_by_text("This page cannot be shown")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
        if path in ("/", "/voice", "/people", "/memory"):
            expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("img[src=x]").count() == 0, path


def test_the_keyboard_reaches_the_page_and_the_menu(page):
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("main :focus")).to_have_count(1)
    page.set_viewport_size(PHONE)
    page.get_by_role("button", name="Menu", exact=True).press("Enter")
    page.keyboard.press("Escape")
    expect(page.locator("#menu")).to_be_hidden()
    for key in ("Enter", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text("Voice")


def test_the_overview_says_what_it_can_do_and_leads_a_first_visit(egg, page):
    for name, verdict in {"Hear": "off", "See": "no", "Think": "yes", "Speak": "off"}.items():
        expect(page.locator(f"[data-ability={name}]")).to_have_attribute("data-verdict", verdict)
    expect(page.locator("[data-ability=See]")).to_contain_text(egg.state()["components"]["detector"]["fault"])

    check = page.get_by_test_id("first-check")
    expect(check).to_contain_text("No microphone is in use")
    check.get_by_role("button", name="Next").click()
    egg.models.replies = ["Hello there."]
    check.get_by_role("button", name="Ask it to say hello").click()
    expect(check).to_contain_text("You should have heard: Hello there.")
    page.wait_for_function("document.querySelector('.first-check audio')?.currentTime > 0")
    check.get_by_role("button", name="Next").click()
    expect(check.get_by_alt_text("Camera hall")).to_have_js_property("naturalWidth", 160)
    check.get_by_role("button", name="Finish").click()
    expect(check).to_have_count(0)

    page.reload()
    again = page.get_by_role("button", name=re.compile("^Check microphone"))
    expect(again).to_be_visible()
    expect(check).to_have_count(0)
    again.click()
    expect(check).to_be_visible()
    page.locator("[data-ability=Hear]").get_by_role("link").click()
    expect(page.get_by_label("audio.input", exact=True)).to_have_value("none")


def test_the_manual_has_every_command_option_and_route(egg):
    def words(command, prefix=""):
        for name, each in command.commands.items():
            if hasattr(each, "commands"):
                yield from words(each, f"{name} ")
            else:
                yield f"`{prefix}{name}"
                yield from (option.opts[0] for option in each.params if option.opts[0].startswith("--"))

    routes = [
        f"`{method.upper()} {re.sub('{.*?}', 'ID', path)}"
        for path, methods in egg.http.get("/openapi.json").json()["paths"].items()
        for method in methods
    ]
    manual = (Path(__file__).parents[2] / "docs" / "reference.md").read_text()
    assert [each for each in (*words(typer.main.get_command(cli.app)), *routes) if each not in manual] == []


def test_after_200_brief_loads_it_holds_what_it_held_before(egg, page):
    def level():
        return egg.http.get("/probe").json()

    def visit(count):
        for path in itertools.islice(itertools.cycle(PAGES), count):
            egg.http.get(path).raise_for_status()
            if path == "/vision":
                with egg.http.stream("GET", "/api/cameras/hall/stream.mjpg") as stream:
                    next(stream.iter_raw())

    visit(len(PAGES))  # what is loaded once belongs to the level
    before = eventually(lambda: (now := level())["pages"] == 1 and now)
    for path in ("/tree", "/vision", "/voice", "/"):  # these connect, and the last stays open
        page.goto(path)
        page.wait_for_function("window.did_handshake")
    visit(196)

    def grown():
        now, slack = level(), {"tasks": 2, "blocks": 30_000}
        return {
            name: (before[name], now[name]) for name in now if now[name] > before[name] + slack.get(name, 0)
        }

    try:
        eventually(lambda: not grown())
    finally:
        assert grown() == {}
    expect(page.get_by_test_id("floor")).to_have_text("listening")
