"""The strategy and the profiles are plain lines, one point to each, so that a person can edit them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from . import documents
from .database import rows
from .documents import BY_HAND, MOST_BRIEF_CHARACTERS, Draft, Version
from .language import content_words
from .ledger import Ledger
from .reviews import PROFILE, STRATEGY

PREFIXES = {"preference": "Prefers: ", "pattern": "Pattern: ", "doubt": "Doubt: ", "strategy": "- "}
SUGGESTED = "Suggested: "  # a line that stays out of the prompts until a person takes this word away
_ALL = -1  # to SQLite's LIMIT


@dataclass(frozen=True)
class Edit:
    """What a person changed in one version."""

    version: Version
    typed: tuple[str, ...]
    deleted: tuple[str, ...]


def brief_of(text: str) -> str:
    """The whole lines that fit a prompt: the newest first, but wishes before patterns and doubts."""
    lines = [line.removeprefix(PREFIXES["strategy"]).strip() for line in reversed(text.splitlines())]
    lines = [line for line in lines if line and not line.startswith(SUGGESTED)]
    lines.sort(key=lambda line: line.startswith((PREFIXES["pattern"], PREFIXES["doubt"])))
    brief = ""
    for line in lines:
        longer = f"{brief} {line if line[-1] in '.!?' else line + '.'}".strip()
        brief = longer if len(longer) <= MOST_BRIEF_CHARACTERS or not brief else brief
    return brief


def _bare(line: str) -> str:
    for prefix in (SUGGESTED, *PREFIXES.values()):
        line = line.removeprefix(prefix)
    return line


def edits_among(doomed: Collection[int]) -> list[Edit]:
    """Those by hand that are newer than the last version to stay, oldest first."""
    edits: list[Edit] = []
    for latest in documents.in_force():
        if latest.name in (STRATEGY, PROFILE) and int(latest.id) in doomed:
            versions = documents.versions(latest.name, latest.subject, _ALL)[::-1]
            kept = max((int(each.id) for each in versions if int(each.id) not in doomed), default=0)
            edits += [edit for edit in _edits(versions) if int(edit.version.id) > kept]
    return edits


def make_again(ledger: Ledger, edit: Edit, is_forgotten: Callable[[str], object]) -> None:
    """On what is left of its document, unless nothing is left of its subject."""
    old = edit.version
    left = documents.current(old.name, old.subject)
    before = left.text.splitlines() if left else []
    lines = [line for line in before if line not in edit.deleted]
    lines += [line for line in edit.typed if line not in lines and not is_forgotten(line)]
    if lines != before and (not old.subject or rows("SELECT 1 FROM entity WHERE id = ?", old.subject)):
        text, sources = "\n".join(lines), (left.id,) if left else ()
        draft = Draft(old.name, old.time, text, BY_HAND, sources, subject=old.subject, brief=brief_of(text))
        documents.revise(ledger, draft)


def _edits(versions: list[Version]) -> Iterator[Edit]:
    """A learned line that was reworded or brought back still rests on whoever it was learned from."""
    learned: set[str] = set()
    before: list[str] = []
    for version in versions:
        lines = version.text.splitlines()
        added = [line for line in lines if line not in before]
        if version.author == BY_HAND:
            typed = tuple(line for line in added if not any(_rewords(line, each) for each in learned))
            learned.update(line for line in added if line not in typed)
            yield Edit(version, typed, tuple(line for line in before if line not in lines))
        else:
            learned.update(added)
        before = lines


def _rewords(line: str, learned: str) -> bool:
    theirs = set(content_words(_bare(learned)))
    return _bare(line) == _bare(learned) or len(theirs.intersection(content_words(line))) > len(theirs) / 2
