"""What the model is asked in a dream. Each form is made for its evidence, and admits only ids that exist."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, create_model

from ..think.asking import Form
from ..think.policy import Directive

NARRATIVE_TOKENS = 900
REVISION_TOKENS = 450
SHORT_TOKENS = 160
STATEMENT_CHARACTERS = 120


def _words(most: int, question: str = "", least: int = 1) -> Any:
    """A server that enforces the limit stops in the middle of a word."""

    def whole(text: str) -> str:
        line = " ".join(text.split())
        return line if len(text) < most or line[-1:] in ".!?" else f"{line[:-1].rsplit(' ', 1)[0]}…"

    limits = Field(min_length=least, max_length=most, description=question or None)
    return Annotated[str, limits, AfterValidator(whole)]


def _some(kind: Any, most: int, question: str, least: int = 0) -> Any:
    return Annotated[list[kind], Field(min_length=least, max_length=most, description=question)]


def _one_of(choices: Sequence[str]) -> Any:
    return Literal[tuple(choices)]


def _form(name: str, **fields: Any) -> Any:
    required: dict[str, Any] = {key: (kind, ...) for key, kind in fields.items()}
    return create_model(name, __base__=Form, **required)


def _cited(name: str, lines: int, most: int, question: str) -> Any:
    number = Annotated[int, Field(ge=1, le=lines, strict=True)]
    cites = _some(number, 3, "The numbers of the lines that show it.", least=1)
    return _form(name, lines=cites, text=_words(most, question))


def narrative(lines: int, entities: Sequence[str]) -> Any:
    fields = {
        "summary": _words(300, "What happened, in two short sentences."),
        "episodes": _some(
            _cited("Episode", lines, 160, "One short sentence."), 4, "The main events.", least=1
        ),
        "themes": _some(
            _cited("Theme", lines, 30, "One or two plain nouns."), 3, "What the day was about.", least=1
        ),
        "arc": _words(160, "How the talk began and ended, in one short sentence. Empty with no talk.", 0),
        "doubts": _some(_words(120), 2, "What the lines leave unclear, if anything."),
        "threads": _some(_words(120), 2, "Plans and promises that are still open, if any."),
    }
    if entities:
        action = Directive.model_fields["action"].annotation
        directive = _form(
            "Directive", entity=_one_of(entities), action=action, reason=_words(60, "A few words.")
        )
        fields["policy"] = _some(directive, 3, "Whom or what to attend to next, and how.")
    return _form("Narrative", **fields)


def research(tools: Sequence[str], most: int) -> Any:
    lookup = _form("Lookup", tool=_one_of(tools), query=_words(60))
    return _form("Research", lookups=_some(lookup, most, "What to look up first. Often nothing."))


def revision(lines: int) -> Any:
    statement = _cited("Statement", lines, STATEMENT_CHARACTERS, "One short sentence.")
    return _form(
        "Revision", statements=_some(statement, 6, "The whole document, most useful first.", least=1)
    )


class Amendment(Form):
    needed: bool = Field(description="Does this chapter show that a rule is missing?")
    rule: str = Field(max_length=160, description="That rule, as one short general sentence. Else empty.")


class Ruling(Form):
    is_about_narrating: bool = Field(description="Is it a rule about how to write the narratives?")
    is_personal: bool = Field(description="Does it hold a fact about a particular person or day?")
    conflicts: bool = Field(description="Does it weaken, contradict or only repeat one of the rules?")
