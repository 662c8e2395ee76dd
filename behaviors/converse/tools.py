"""What the model may do besides talk. A tool's docstring and fields are what the model is shown."""

from __future__ import annotations

import functools
from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

from pydantic import BaseModel, ConfigDict

from models.roles import Tool

if TYPE_CHECKING:
    from ..blackboard import Blackboard, TurnView
    from .draft import Draft

STAY_SILENT = Tool(
    "stay_silent",
    "Say nothing, because the words are not meant for you: people talking to each other, a television, or "
    '"mm-hm" while you speak. Never for a question, a request, a fact or a stop addressed to you.',
    {
        "type": "object",
        "properties": {"reason": {"type": "string", "description": "Why, in a few words."}},
        "required": ["reason"],
    },
)


class Action(BaseModel):
    """One call of a tool, with checked arguments. It runs through the gate, once its turn is accepted."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, str_max_length=500)

    tool_name: ClassVar[str]
    informs: ClassVar[bool] = True  # the model must read the result before the reply can end
    has_side_effects: ClassVar[bool] = True  # it keeps, erases, changes or sends something
    is_a_yes: ClassVar[bool] = False  # it does what the person has just been asked about
    quotes_the_world: ClassVar[bool] = False  # anyone can write a sign, so no tool is offered after it
    leads_to: ClassVar[tuple[str, ...]] = ()  # but these
    preface: ClassVar[str] = ""  # said before a slow one, unless the model has said something
    seconds: ClassVar[float] = 30
    calls_a_turn: ClassVar[int] = 3

    @classmethod
    @functools.cache
    def tool(cls) -> Tool:
        schema = cls.model_json_schema()
        for part in (schema, *schema["properties"].values()):
            part.pop("title", None)
        return Tool(cls.tool_name, " ".join(schema.pop("description").split()), schema)

    @classmethod
    def why_not(cls, board: Blackboard) -> str | None:
        """Its policy. A tool that would be refused is not offered either."""
        return None

    def needs_a_yes(self, draft: Draft) -> bool:
        """Asked only when a stranger's text is in the prompt."""
        return self.has_side_effects

    @abstractmethod
    async def run(self, board: Blackboard, turn: TurnView) -> str:
        """Do it, and tell the model what happened."""
