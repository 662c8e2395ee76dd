import asyncio
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import numpy as np
import pytest
from playwright.sync_api import expect

from drivers.camera import to_jpeg
from drivers.sound import encode
from store.records import Naming, Note, SightingRecord, TurnRecord
from store.store import Store

expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=alert(1)>{{7*7}}`${1}`</script>"
MAY = datetime(2024, 5, 8, 9).timestamp()
DAY = 86_400


def fill(egg, records):
    async def write():
        async with Store(egg.data_dir).connect() as store:
            await asyncio.gather(*(asyncio.wrap_future(store.write(record)) for record in records))

    with ThreadPoolExecutor() as thread:  # Playwright has this one's event loop
        thread.submit(asyncio.run, write()).result()


def said(number, speaker, text, *facts, **more):
    time = MAY + number * DAY
    return TurnRecord(f"t{number}", time, "voice", text, "", "silent", speaker=speaker, facts=facts, **more)


def passport(number, place, **more):
    note = Note(f"The passport is in the {place}.", "passport", "location", place)
    return said(number, "ana", f"I put my passport in the {place}.", note, **more)


@pytest.fixture
def home(egg, page):
    tone = encode(0.1 * np.sin(np.arange(16_000) * 0.1), 16_000, "FLAC")
    fill(
        egg,
        [
            said(0, "ana", "Call me Anastasia.", Naming("Anastasia")),
            passport(1, "drawer"),
            passport(2, "safe", audio=tone),
            said(3, "ben", "I am Benedict, and I grow tomatoes.", Naming("Benedict")),
            said(4, "ben", "Anastasia plays the cello on Tuesdays."),
            said(5, "odd", f"{MARKUP} lent a ladder to Benedict", Naming(MARKUP)),
            SightingRecord(MAY, "door", "visitor-0042", "person", True),
        ],
    )
    return page


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def choose(page, query, text):
    """Search on either page, and open the first result that holds `text`."""
    page.get_by_role("textbox").first.fill(query)
    page.get_by_test_id("results").get_by_role("button", name=text).first.click()
    inspector = page.get_by_test_id("inspector")
    expect(inspector.locator(".subject")).to_contain_text(text)
    return inspector


def answer(page, text):
    page.get_by_role("dialog").get_by_role("textbox").fill(text)
    page.keyboard.press("Enter")


def remembered(egg):
    hits = egg.http.get("/api/memory/search?q=passport tomatoes cello ladder&limit=100").json()["hits"]
    return " ".join(hit["text"] for hit in hits)


def place(page, *entities):
    """Where on the screen the map has this entity, or the middle of these."""
    script = """(map, ids) => {
        const { byId, view } = getElement(map), box = map.getBoundingClientRect();
        const along = (id, axis) => byId.get(id)[axis] * view.scale + view[axis] + box[axis];
        return ids.map((id) => [along(id, "x"), along(id, "y")]);
    }"""
    return np.mean(page.locator(".map").evaluate(script, entities), axis=0).tolist()


def test_evidence_is_found_played_and_edited(egg, home):
    home.goto("/memory")
    inspector = choose(home, "Where is the passport?", "The passport is in the safe.")
    expect(inspector).to_contain_text("location: safe")
    expect(inspector.locator(":text-is('Revisions') + * .superseded").first).to_contain_text("drawer")
    inspector.locator(":text-is('Sources') + *").get_by_text("I put my passport in the safe.").click()
    inspector.locator("audio").evaluate("(audio) => audio.play()")
    home.wait_for_function("document.querySelector('audio').currentTime > 0")
    button(inspector, "Back").click()

    button(inspector, "Correct").click()
    answer(home, " ")
    expect(home.get_by_text("That is empty or too long")).to_be_visible()
    answer(home, "The passport is at the embassy.")
    expect(inspector.locator(".subject")).to_contain_text("at the embassy")
    expect(home.get_by_test_id("results").locator(".entry").first).to_contain_text("at the embassy")

    choose(home, "", "unnamed person 0042")
    button(inspector, "Rename").click()
    answer(home, "Benny")
    expect(inspector.locator(".title")).to_have_text("Benny")
    button(inspector, "Merge").click()
    home.get_by_placeholder("Find a name").fill("bene")
    expect(home.get_by_role("dialog").locator(".entity")).to_have_text(["Benedict"])
    button(home.get_by_role("dialog"), "Benedict").click()
    expect(inspector.locator(".title")).to_have_text("Benedict")
    expect(inspector).to_contain_text("Merged in: Benny")
    button(inspector, "Unmerge").click()
    expect(inspector.locator(".title")).to_have_text("Benny")

    # Nothing records pictures yet, so the recording's row is made to name one.
    with sqlite3.connect(egg.data_dir / "memory.db") as database:
        sql = "UPDATE evidence SET label = 'image/jpeg' WHERE media IS NOT NULL RETURNING media"
        [(digest,)] = database.execute(sql).fetchall()
    (egg.data_dir / "media" / digest).write_bytes(to_jpeg(np.zeros((48, 64, 3), np.uint8), 64))
    choose(home, "safe", "I put my passport in the safe.")
    expect(inspector.locator("img")).to_have_js_property("naturalWidth", 64)


def test_forgetting_previews_asks_and_reports(egg, home):
    dialog = home.get_by_role("dialog")

    def confirm(example, traces=0):
        expect(dialog).to_contain_text(example)
        assert example in remembered(egg)
        count = dialog.get_by_role("heading").inner_text().split()[1]
        button(dialog, "Forget for good").click()
        expect(dialog).to_contain_text(f"Removed {count} item")
        expect(dialog).to_contain_text(f"Traces remaining in the data directory: {traces}")
        report = dialog.inner_text()
        button(dialog, "Close").click()
        assert example not in remembered(egg)
        expect(home.get_by_text(example)).to_have_count(0)
        return report

    home.goto("/memory")
    button(choose(home, "cello", "plays the cello"), "Forget").click()
    expect(button(dialog, "Keep")).to_be_focused()
    home.keyboard.press("Enter")
    expect(dialog).to_have_count(0)
    button(home.get_by_test_id("inspector"), "Forget").click()
    confirm("plays the cello")

    button(home, "Matching text").click()
    for words, refusal in (("", "There is no word"), ("zeppelin", "Nothing like that is remembered")):
        home.get_by_label("Words").fill(words)
        button(home, "Preview").click()
        expect(home.get_by_text(refusal)).to_be_visible()
    (egg.data_dir / "copy.txt").write_text("ladder")
    home.get_by_label("Words").fill("ladder")
    button(home, "Preview").click()
    assert "copy.txt: 1" in confirm("lent a ladder", traces=1)
    expect(home.get_by_label("Words")).to_have_value("")

    button(home, "A span of time").click()
    home.get_by_label("From").fill("2024-05-09T00:00")
    for until in ("2024-05-01T00:00", "2024-05-10T00:00"):
        home.get_by_label("Until").fill(until)
        button(home, "Preview").click()
        expect(home.get_by_text("does not end after it begins")).to_be_visible()
    confirm("in the drawer")

    button(home, "A person").click()
    home.get_by_label("Name").fill("Benedict")
    home.keyboard.press("Enter")
    confirm("grow tomatoes")
    assert "in the safe" in remembered(egg)


def test_every_node_and_tie_opens_its_evidence_and_markup_stays_text(home):
    home.goto("/memory")
    inspector = choose(home, "ladder", f"{MARKUP} lent a ladder")
    button(inspector, MARKUP).click()
    button(inspector, "Show in the graph").click()
    expect(home.get_by_text("2 entities, 1 tie")).to_be_visible()
    expect(inspector.locator(".title")).to_have_text(MARKUP)
    home.mouse.move(*place(home, "odd"))
    expect(home.get_by_role("tooltip")).to_have_text(MARKUP)
    assert home.locator("img").count() == 0

    home.mouse.dblclick(*place(home, "ben"))
    expect(home.get_by_text("3 entities, 2 ties")).to_be_visible()
    button(home, "Show everything").click()
    expect(home.get_by_text("5 entities, 3 ties")).to_be_visible()
    home.mouse.click(*place(home, "ana", "ben"))
    expect(inspector.locator(".subheading")).to_have_text(["Benedict → spoke of → Anastasia"])
    expect(inspector).to_contain_text("plays the cello")
    home.mouse.click(*place(home, "visitor-0042"))
    expect(inspector).to_contain_text("entered")

    x, y = place(home, "ana")
    home.mouse.move(x, y)
    home.mouse.down()
    home.mouse.move(x + 30, y + 20)
    home.mouse.up()
    home.keyboard.press("ArrowLeft")
    assert place(home, "ana") == pytest.approx([x + 110, y + 20], abs=1)
    apart = np.subtract(place(home, "ana"), place(home, "ben"))
    home.keyboard.press("-")
    assert np.subtract(place(home, "ana"), place(home, "ben")) == pytest.approx(0.8 * apart)

    button(choose(home, "anas", "Anastasia"), "Forget").click()
    button(home, "Forget for good").click()
    expect(home.get_by_text("3 entities, 1 tie")).to_be_visible()


def test_from_an_empty_memory_to_ten_thousand_entities_on_a_phone(egg, page):
    page.set_viewport_size({"width": 390, "height": 780})
    for path, text in (("/memory", "Nothing is remembered yet"), ("/graph?entity=x", "No people or things")):
        page.goto(path)
        expect(page.get_by_text(text)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

    cups = [SightingRecord(MAY, f"shelf {n}", f"cup-{n:04}", "cup", True) for n in range(10_000)]
    for start in range(0, len(cups), 2500):  # the store's queue is bounded
        fill(egg, cups[start : start + 2500])
    page.goto("/graph")
    expect(page.get_by_text("10,000 entities")).to_be_visible()
    inspector = choose(page, "7341", "unnamed cup 7341")
    expect(inspector.locator(".title")).to_be_in_viewport()
    expect(inspector).to_contain_text("shelf 7341")
    button(inspector, "Expand").click()
    expect(page.get_by_text("1 entity, 0 ties")).to_be_visible()
