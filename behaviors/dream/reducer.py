"""Turns a day into numbered lines, in windows of a quarter of an hour. It decides no meaning."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from store.days import QUARTER_SECONDS, Happening, Who, digest
from store.history import DEVICE, UNNAMED
from store.schema import Kind

from ..converse.prompt import tokens

LINE_TOKENS = 200
LISTED = 8
_ORDER_IN_A_TURN = (Kind.SAID, Kind.SOUND, Kind.NAME, Kind.NOTE, Kind.REPLY)
_NUMBER_TOKENS = 5


@dataclass(frozen=True)
class Line:
    window: int  # its start
    text: str
    happenings: tuple[Happening, ...]


@dataclass(frozen=True)
class Part:
    """As much of a day as the model can read at once."""

    lines: tuple[Line, ...]

    @property
    def text(self) -> str:
        rows, window = [], None
        for number, line in enumerate(self.lines, 1):
            if line.window != window:
                window = line.window
                rows.append(_heading(window))
            rows.append(f"{number}. {line.text}")
        return "\n".join(rows)

    @property
    def happenings(self) -> list[Happening]:
        return [each for line in self.lines for each in line.happenings]

    @property
    def cast(self) -> list[Who]:
        """Those with a name first, then people."""
        everyone = dict.fromkeys(each.who for each in self.happenings if each.who)
        return sorted(everyone, key=lambda who: (not who.name, not who.is_person))

    @property
    def digest(self) -> str:
        return digest(self.text, [each.id for each in self.happenings], self.cast)


def shortened(text: str, most_tokens: int) -> str:
    """On one line, so that nobody's words can pass for another line."""
    whole = text = " ".join(text.split())
    text = text[: 3 * most_tokens]
    while text and tokens(text) > most_tokens:
        text = text[: len(text) * 15 // 16]
    return text if text == whole else f"{text}..."


def reduce(happenings: Sequence[Happening]) -> list[Line]:
    """Whatever shares a turn's id stays together, in the window in which the turn began."""
    turns: dict[str, list[Happening]] = defaultdict(list)
    for each in happenings:
        turns[each.turn or each.id].append(each)
    windows: dict[int, list[list[Happening]]] = defaultdict(list)
    for turn in turns.values():
        windows[int(turn[0].time // QUARTER_SECONDS) * QUARTER_SECONDS].append(turn)
    return [
        Line(window, shortened(text, LINE_TOKENS), tuple(behind))
        for window in sorted(windows)
        for text, behind in _window(windows[window])
    ]


def in_parts(lines: Iterable[Line], room: int) -> list[Part]:
    """Filled from the morning on, so that a day which grows changes only its last part."""
    parts: list[list[Line]] = []
    left = 0
    for line in lines:
        cost, heading = tokens(line.text) + _NUMBER_TOKENS, tokens(_heading(line.window))
        if cost + heading > left:
            parts.append([])
            left = room
        left -= cost + (0 if parts[-1] and parts[-1][-1].window == line.window else heading)
        parts[-1].append(line)
    return [Part(tuple(part)) for part in parts]


def _heading(window: int) -> str:
    return f"[{datetime.fromtimestamp(window):%H:%M}]"


def _window(turns: list[list[Happening]]) -> Iterator[tuple[str, Sequence[Happening]]]:
    everything = [each for turn in turns for each in turn]
    seen = [each for each in everything if each.kind in (Kind.SIGHTING, Kind.APPEARANCE) and each.who]
    for title, people in (("People", True), ("Objects", False)):
        if these := [each for each in seen if each.who and each.who.is_person == people]:
            yield f"{title}: {_listed(these)}", these
    for each in everything:
        if each.kind == Kind.READING:
            yield f'Text on {each.who.called if each.who else each.label}: "{each.text}"', [each]
    spoken = [turn for turn in turns if any(each.kind in (Kind.SAID, Kind.REPLY, Kind.NOTE) for each in turn)]
    in_turns = {each.id for turn in spoken for each in turn}
    if sounds := [each for each in everything if each.kind == Kind.SOUND and each.id not in in_turns]:
        yield f"Sounds: {', '.join(dict.fromkeys(each.text for each in sounds))}", sounds
    for turn in spoken:
        for each in sorted(turn, key=lambda each: _ORDER_IN_A_TURN.index(each.kind)):
            yield f"{_source(each)}: {each.text}", [each]


def _listed(seen: Sequence[Happening]) -> str:
    """Each once, with the last that was seen of it."""
    last = {each.who: each for each in seen if each.who}
    named_first = sorted(last.items(), key=lambda item: not item[0].name)
    listed = [
        f"{who.called} ({each.text}, on camera {each.label})"
        if each.kind == Kind.SIGHTING
        else f"{who.called} ({each.text})"
        for who, each in named_first[:LISTED]
    ]
    return ", ".join(listed) + (f" and {len(last) - LISTED} more" if len(last) > LISTED else "")


def _source(each: Happening) -> str:
    titles = {Kind.REPLY: DEVICE, Kind.SOUND: "Sound", Kind.NAME: "Name given", Kind.NOTE: "Remembered"}
    return titles.get(each.kind) or (each.who.called if each.who else UNNAMED)
