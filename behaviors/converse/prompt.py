"""The chat request's messages: what never changes comes first, so that the server's cache helps."""

from __future__ import annotations

import string
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib import resources

from models.roles import Message
from store.records import Hit
from store.world.schema import OBSERVATION

from ..scene import Scene
from ..sense.track import Track

INSTRUCTIONS = resources.files(__package__).joinpath("instructions.md").read_text("utf-8").strip()
INTERRUPTED = "— [interrupted]"
_CHEAP = (string.ascii_letters + " ").encode()
MIN_WORDS_TOKENS = 50
MEMORY_TOKENS = 400
MEMORY_CHARACTERS_EACH = 400


@dataclass(frozen=True)
class Exchange:
    """An earlier turn, as the model should remember it."""

    turn_id: str
    heard: str
    reply: str = ""  # only the words that were played
    cut_short: bool = False


@dataclass(frozen=True)
class Situation:
    words: str
    wall_time: float
    scene: Scene
    memories: Sequence[Hit] = ()
    history: Sequence[Exchange] = ()
    over_reply: bool = False
    standing_notes: Sequence[
        str
    ] = ()  # what it has learned; they seldom change, so they go with the instructions
    social_notes: Sequence[str] = ()


def tokens(text: str) -> int:
    """This errs high: some tokenizers spend a token on each digit, and on each byte of other scripts."""
    data = text.encode(errors="replace")
    costly = len(data.translate(None, _CHEAP))
    return costly + (len(data) - costly) // 3 + 4


def within_budget(hits: Sequence[Hit]) -> tuple[Hit, ...]:
    kept, left = [], MEMORY_TOKENS
    for hit in hits:
        if (cost := tokens(memory_line(hit))) <= left:
            kept.append(hit)
            left -= cost
    return tuple(kept)


def build_messages(situation: Situation, budget: int) -> list[Message]:
    """History gives way first, oldest first. The instructions and the person's last words stay."""
    notes = "\n".join(_notes(situation))
    instructions = "\n".join([INSTRUCTIONS, *situation.standing_notes])
    left = budget - tokens(instructions) - tokens(notes)
    words = situation.words
    while tokens(words) > max(left, MIN_WORDS_TOKENS):
        words = words[len(words) // 16 + 1 :]
    left -= tokens(words)
    history: list[Message] = []
    for exchange in reversed(situation.history):
        messages = list(_messages(exchange))
        if (left := left - sum(tokens(message.content) for message in messages)) < 0:
            break
        history[:0] = messages
    latest = Message("user", f"{notes}\n\n{words}")
    return [Message("system", instructions), *_alternating([*history, latest])]


def _messages(exchange: Exchange) -> Iterator[Message]:
    yield Message("user", exchange.heard)
    if exchange.reply:
        yield Message("assistant", exchange.reply + (INTERRUPTED if exchange.cut_short else ""))


def _alternating(messages: Sequence[Message]) -> list[Message]:
    """Words that got no reply join the next ones: many chat templates refuse two turns of one role."""
    joined: list[Message] = []
    for message in messages:
        if joined and joined[-1].role == message.role:
            message = Message(message.role, f"{joined.pop().content}\n\n{message.content}")
        joined.append(message)
    return joined


def _notes(situation: Situation) -> Iterator[str]:
    now, scene = datetime.fromtimestamp(situation.wall_time), situation.scene
    yield f"[Time: {now:%-I:%M %p}, {now:%A, %B %-d, %Y}]"
    for view in scene.views:
        counts = Counter(map(_seen_as, view.tracks))
        seen = ", ".join(f"{count} {label}" for label, count in counts.most_common(8))
        yield f"[You see, on camera {view.camera}: {seen or 'nobody'}]"
        if view.scenes:
            yield f"[It may be {view.scenes[0]}]"
    if any(track.private for track in scene.tracks):
        yield "[Someone here asked not to be remembered, so nothing said now is kept]"
    if not scene.views:
        yield "[You have no camera view]"
    if scene.sounds:
        yield f"[You just heard: {', '.join(scene.sounds)}]"
    if scene.direction_degrees is not None:
        yield f"[The voice came from {scene.direction_degrees:.0f} degrees]"
    yield from situation.social_notes
    yield from map(memory_line, sorted(situation.memories, key=lambda hit: hit.time))
    if situation.over_reply:
        yield "[This was said while you were speaking. If you stay silent, your reply goes on]"


def _seen_as(track: Track) -> str:
    details = ", ".join(filter(None, (track.name, *track.bearing.words)))
    return (track.noun or track.label) + (f" ({details})" if details else "")


def memory_line(hit: Hit) -> str:
    text = " ".join(hit.text.split())[:MEMORY_CHARACTERS_EACH]
    if hit.kind == OBSERVATION:
        return f"[{text}]"
    return f'[On {datetime.fromtimestamp(hit.time):%B %-d, %Y}, {hit.speaker} said: "{text}"]'
