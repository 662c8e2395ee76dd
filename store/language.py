"""The little English that ranking needs: which words carry meaning, and what form a sentence has."""

from __future__ import annotations

import enum
import re
import unicodedata

_WORD = re.compile(r"[^\W_\u19b0-\u19c9\u1cf2\u1cf3]+")  # FTS5 splits words at these few letters
_STATEMENT = re.compile(r"\w{4}[^\w?]*[.!]\s")


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOPWORDS = _set(
    """a about after again all also am an and any are as at be been before being both but by can could d did
    do does doing don for from had has have having he her here hers him his how i if in into is it its just
    kind kinds ll m may me might more most my no not of on or other our out over please re s she should so
    some sort such t than that the their them then there these they this those to too type types up us ve
    very was we were what when where which while who whom whose why will with would you your"""
)

# The stemmer joins `walked` to `walk`, but not these.
_IRREGULAR = """become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought
    catch/caught child/children/kid choose/chose/chosen come/came draw/drew/drawn drink/drank
    drive/drove/driven eat/ate/eaten fall/fell/fallen feed/fed feel/felt find/found fly/flew/flown
    forget/forgot/forgotten get/got/gotten give/gave/given go/went/gone grow/grew/grown hang/hung hear/heard
    hide/hid/hidden hold/held keep/kept know/knew/known lead/led leave/left lend/lent lose/lost make/made
    man/men meet/met mother/mom/mum father/dad pay/paid person/people ride/rode/ridden run/ran say/said
    see/saw/seen sell/sold send/sent sing/sang/sung sit/sat sleep/slept speak/spoke/spoken spend/spent
    swim/swam take/took/taken teach/taught tell/told think/thought throw/threw/thrown wear/wore/worn win/won
    woman/women write/wrote/written"""
_FORMS = {form: tuple(family.split("/")) for family in _IRREGULAR.split() for form in family.split("/")}


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text).lower())


def content_words(text: str) -> list[str]:
    return [word for word in dict.fromkeys(words(text)) if word not in STOPWORDS]


def forms(word: str) -> tuple[str, ...]:
    return _FORMS.get(word, (word,))


class Trait(enum.IntEnum):
    """One bit each. They are stored with the item, so changing one needs a migration."""

    ASKS = 1
    ONLY_ASKS = 2
    OF_SELF = 4
    DATED = 8
    CHANGE = 16
    NAMES = 32
    POINTS_BACK = 64


_CUES = {
    Trait.OF_SELF: _set("i me my mine we our"),
    Trait.DATED: _set(
        """ago last next recently today tomorrow tonight yesterday week weeks weekend month months year years
        monday tuesday wednesday thursday friday saturday sunday since"""
    ),
    Trait.CHANGE: _set("actually anymore changed instead longer moved now put rescheduled switched"),
    Trait.POINTS_BACK: _set("it they them he she"),
}
_QUESTION_OPENERS = _set("how what when where which who whose why")
_NAME = re.compile(r'[a-z] [A-Z][a-z]|\d|["“]')


def traits(text: str) -> int:
    said = words(text)
    found = sum(trait.value for trait, cues in _CUES.items() if not cues.isdisjoint(said))
    text = text.rstrip()
    # Typed questions often lack their mark.
    if text.endswith("?") or (
        said and said[0] in _QUESTION_OPENERS and text[-1].isalnum() and "," not in text
    ):
        found |= Trait.ASKS if _STATEMENT.search(text) else Trait.ASKS | Trait.ONLY_ASKS
    return found | (Trait.NAMES if _NAME.search(text) else 0)


def asks_when(question: str) -> bool:
    return bool(
        re.search(r"^\W*when\b|\bhow long\b|\b(what|which) (year|month|day|date)\b", question.lower())
    )


def asks_for_a_name(question: str) -> bool:
    return not _set("called many name names where which who").isdisjoint(words(question))


def asks_of_the_past(question: str) -> bool:
    return not _set("before did first had originally used was were").isdisjoint(words(question))
