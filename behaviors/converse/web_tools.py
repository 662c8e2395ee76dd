"""Tools for the web. Each sends the model's words to strangers, which counts as a side effect."""

from __future__ import annotations

from pydantic import Field

from models.web.web import QUERY_CHARACTERS

from ..blackboard import Blackboard, TurnView
from .draft import Draft
from .tools import Action


class _OnTheWeb(Action):
    quotes_the_world = True
    preface = "Let me check."
    calls_a_turn = 2

    @classmethod
    def why_not(cls, board: Blackboard) -> str | None:
        return None if board.web.enabled else "the web is switched off"


class SearchWeb(_OnTheWeb):
    """Search the web for news, weather or other current facts."""

    tool_name = "search_web"
    leads_to = ("read_page",)

    query: str = Field(min_length=1, max_length=QUERY_CHARACTERS)

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        found = await board.web.search(self.query)
        turn.draft.links += found.urls
        return f"A web search found:\n{found.text or 'nothing'}"


class ReadPage(_OnTheWeb):
    """Read one web page."""

    tool_name = "read_page"

    url: str = Field(min_length=1)

    def needs_a_yes(self, draft: Draft) -> bool:
        """A link that this turn's search gave, to the letter, carries nothing out of the home."""
        return self.url not in draft.links

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        url = self.url if "://" in self.url else f"https://{self.url}"
        return f"The page says: {await board.web.read(url)}"


WEB_TOOLS = (SearchWeb, ReadPage)
