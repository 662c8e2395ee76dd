import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from models import embeddings, weights
from models.roles import ChatRequest, Message
from store import notices, portraits
from store.notices import Entry
from store.records import Naming, Note
from store.store import Store
from tests.dreams.night import FORMS
from tests.dreams.test_identities import SAME, Faces
from tests.fakes.model_server import ModelServer
from tests.panel.test_memory_pages import DAY, MARKUP, MAY, button, place, said
from tests.running import Egg
from tests.store.helpers import write


class Narrator(ModelServer):
    forms = FORMS

    async def _complete(self, request):
        body = await request.json()
        if schema := body.get("response_format", {}).get("json_schema", {}).get("schema"):
            answer = self.forms[schema["title"]]
            asked = ChatRequest([Message(**message) for message in body["messages"]], schema=schema)
            self.replies.append(json.dumps(answer(asked) if callable(answer) else answer))
        return await super()._complete(request)


def in_store(egg, change):
    async def connected():
        async with Store(egg.data_dir).connect() as store:
            await change(store)

    with ThreadPoolExecutor() as thread:  # Playwright has this one's event loop
        thread.submit(asyncio.run, connected()).result()


@pytest.fixture
def egg(tmp_path):
    """One face model seems to be downloaded. It is never run, since every portrait has its vector."""
    egg, cache = Egg(tmp_path, Narrator(), identity={}, social={"enabled": False}), tmp_path / "egg/models"
    for name in ("yunet", "sface"):
        (cache / name).mkdir(parents=True)
    (cache / embeddings.MODEL).symlink_to(weights.pull(embeddings.MODEL))
    egg.env["XDG_CACHE_HOME"] = str(tmp_path)
    yield egg.start()
    egg.stop()
    egg.models.close()


async def two_days(store):
    faces = Faces()
    await write(
        store,
        *faces.visit("aaaa", MAY),
        said(0, "aaaa", "Call me Anastasia.", Naming("Anastasia")),
        said(1, "aaaa", f"I planted {MARKUP}", Note("The beans are planted.", "beans", "state", "planted")),
        *faces.visit("bbbb", MAY + DAY + 60),
    )
    for portrait in await store.query(portraits.unseen_by, ["sface sface"], 9):
        await store.commit(portraits.keep, portrait, 0.9, {"sface sface": SAME.tobytes()})
    entry = Entry(MAY, "Anastasia came into view", 0.7, 0.5, MARKUP, "speak", "a greeting", "nobody is there")
    await store.commit(notices.add, entry, [], ["aaaa"])


def test_a_dream_is_started_read_and_corrected(egg, page):
    in_store(egg, two_days)
    page.goto("/cognition")
    for text in ("salience 0.70, faded to 0.50", f"Saw: {MARKUP}", "Stayed quiet: nobody is there"):
        expect(page.get_by_test_id("noticed")).to_contain_text(text)

    page.goto("/dreams")
    history, merges = page.get_by_test_id("history"), page.get_by_test_id("merges")
    expect(history).to_contain_text("0 narrated, 2 waiting")
    button(page, "Dream now").click()
    expect(page.get_by_test_id("dream")).to_contain_text("ended")
    expect(history).to_contain_text("2 narrated, 0 waiting")
    expect(merges).to_contain_text("Is this Anastasia twice?")
    button(merges, "Merge").click()
    expect(history).to_contain_text("1 narrated, 1 waiting")
    button(merges, "Undo").click()
    expect(merges).to_contain_text("is kept apart from Anastasia")

    page.goto("/graph")
    expect(page.get_by_text("6 entities")).to_be_visible()
    page.mouse.click(*place(page, "day=2024-05-09"))
    day = page.get_by_test_id("day")
    expect(day).to_contain_text("Thursday, May 9, 2024")
    for text in (f"Anastasia: I planted {MARKUP}", "The conversation's arc", "Memory updates", "Encounters"):
        expect(day).to_contain_text(text)
    assert all("/api/media/" in image.get_attribute("src") for image in day.locator("img").all())
    expect(day.locator("img")).to_have_count(2)
    expect(page.get_by_test_id("document").first).to_contain_text("In prompts: 2024-05-09")

    day.get_by_role("link", name="Gardens (2)").click()
    expect(day).to_contain_text(["May 9", "May 8"])
    page.wait_for_function("window.did_handshake")
    button(page, "Retract this theme").click()
    expect(button(page, "Restore this theme")).to_be_visible()

    assert egg.json("memory", "forget", "--person", "Anastasia", "--yes")["remaining_traces"] == 0
    expect(page.locator("body")).not_to_contain_text("Anastasia")
