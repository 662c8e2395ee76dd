"""The people: they talk, type and watch the panel, and keep a list of all that they were promised."""

from __future__ import annotations

import itertools
from collections.abc import Callable

from playwright.sync_api import Error as BrowserError
from playwright.sync_api import Page

from store import reminders
from store.store import Store

from .faults_home import VIDEOS, Home

PATIENCE_SECONDS = 10
LAG_SECONDS = 1
WORD_SECONDS = 0.24  # nine tenths of the paced voice's
EVERY_TURN = 1_000_000

_COUNT_FLOOR_CHANGES = """
window.floorChanges = 0;
new MutationObserver((changes) => {
  const floor = document.querySelector("[data-testid=floor]");
  floorChanges += changes.some(({ target }) => floor?.contains(target));
}).observe(document, { subtree: true, childList: true, characterData: true });
"""
_IS_LIVE = """(cameras) => floorChanges > 0 && window.socket?.connected &&
  [...document.querySelectorAll(".picture img")].filter((img) => img.naturalWidth).length >= cameras"""


class Household:
    def __init__(self, home: Home, page: Page) -> None:
        self.replies: list[str] = []  # each was heard out, or returned
        self.reminders: list[str] = []
        self.page_errors: list[str] = []
        self._home, self._page = home, page
        self._questions, self._numbers = itertools.cycle(home.questions), itertools.count(1)
        page.on("pageerror", lambda error: self.page_errors.append(error.message))
        page.add_init_script(_COUNT_FLOOR_CHANGES)
        page.goto(home.panel.sign_in_link)
        self._open_panel()

    def ask(self, on_reply: Callable[[], object] = lambda: None) -> bool:
        """Aloud. True if the loudspeaker then gave the whole reply, and so not merely an apology."""
        services, question = self._home.services, next(self._questions)
        reply = self._next_reply()
        services.clip, services.words = question.samples, question.text.split()
        before = self._home.air.sounded_seconds
        self._home.air.say(question.samples)
        played = self._hear_out(before, WORD_SECONDS * len(reply.split()), on_reply)
        if answered := played and reply in " ".join(services.spoken):
            self.replies.append(reply)
        return answered

    def type(self) -> bool:
        reply = self._next_reply()
        response = self._home.api.post("/api/turns", json={"text": "Is everything all right?"})
        if answered := response.is_success and response.json()["reply"] == reply:
            self.replies.append(reply)
        return answered

    def set_reminder(self) -> None:
        """It may be refused; if it is not, it must be kept."""
        wish = {"text": f"Water plant {next(self._numbers)}", "time": "2099-01-01 12:00"}
        if self._home.api.post("/api/reminders", json=wish).is_success:
            self.reminders.append(wish["text"])

    def sees_panel_live(self, cameras: int = len(VIDEOS)) -> bool:
        """It has followed the floor since the last look, and shows that many pictures."""
        try:
            self._page.wait_for_function(_IS_LIVE, arg=cameras, timeout=1000 * PATIENCE_SECONDS, polling=200)
            self._page.evaluate("floorChanges = 0")
        except BrowserError:
            self._open_panel()
            return False
        return True

    async def losses(self) -> list[str]:
        """Once the controller has stopped: what its store lacks or has twice, and all that `verify` finds."""
        async with Store(self._home.data_dir).connect() as store:
            kept = [turn.reply for turn in await store.turns(EVERY_TURN)]
            kept += [promise.wish.text for promise in await store.query(reminders.owed)]
            problems = [f"{problem.kind}: {problem.detail}" for problem in await store.verify()]
        return [each for each in self.replies + self.reminders if kept.count(each) != 1] + problems

    def _open_panel(self) -> None:
        self._page.goto(f"{self._home.panel.url}/vision", wait_until="domcontentloaded")
        self._page.locator("[data-drawn]").wait_for()

    def _next_reply(self) -> str:
        """Once the last turn is over, or a late request of that turn would be given this reply too."""
        self._wait_for_the_floor()
        services = self._home.services
        services.reply, services.spoken = f"Here it is, answer number {next(self._numbers)} today.", []
        return services.reply

    def _hear_out(self, before: float, seconds: float, on_reply: Callable[[], object]) -> bool:
        home, air = self._home, self._home.air
        began = home.wait(lambda: air.sounded_seconds > before, PATIENCE_SECONDS)
        on_reply()
        if began:
            self._wait_for_the_floor()
        return home.wait(lambda: air.sounded_seconds > before + seconds, began * LAG_SECONDS)

    def _wait_for_the_floor(self) -> None:
        self._home.wait(lambda: self._home.state()["floor"] == "listening", PATIENCE_SECONDS)
