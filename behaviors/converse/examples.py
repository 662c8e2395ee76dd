"""For a model too small to choose a tool from its description: the words, as one more worked example."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import resources

from models.roles import Case, Tool

from .prompt import Situation

EXAMPLES = resources.files(__package__).joinpath("examples.md").read_text("utf-8")
MOST_CHARACTERS = 200  # longer talk is judged by its end


def as_case(situation: Situation, tools: Sequence[Tool]) -> Case:
    words = " ".join(situation.words.split())[-MOST_CHARACTERS:].replace('"', "'")
    moment = ""
    if situation.over_reply:
        moment = " (said over Egg)"
    elif any(tool.name == "confirm_forgetting" for tool in tools):
        moment = " (Egg asked whether to erase)"
    return Case(EXAMPLES, f'"{words}"{moment}' if words else "")
