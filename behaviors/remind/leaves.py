"""The leaves of Remind. None of them needs the chat model or the disk."""

from __future__ import annotations

from dataclasses import dataclass, field

from store.language import words
from store.reminders import Promise

from ..blackboard import Blackboard
from ..converse.overture import Overture
from ..converse.plain_speech import plain
from ..events import Volunteered
from ..gate import ANYONE, WHOEVER_HEARS, why_not_speak_up
from ..nodes import Job, Question
from ..think.speaking_up import give_voice, why_floor_is_taken
from ..world.presence import people
from .tools import as_hit
from .wishes import conditions

FIRST_RETRY_SECONDS = 30  # after an interruption or a failure; it doubles
LONGEST_RETRY_SECONDS = 900
STILL_THERE_SECONDS = 60  # after speaking or typing
AWAY_SECONDS = 30  # before being seen again is a next time
JUST_SET_SECONDS = 60


@dataclass
class _Progress:
    tries: int = 0
    retry_at: float = float("-inf")
    never_left: float | None = None  # when they were last seen, if they have stayed since it was set


@dataclass
class Errand:
    """What the leaves of Remind share."""

    board: Blackboard
    due: list[Promise] = field(default_factory=list)
    chosen: tuple[Promise, str] | None = None  # and its audience
    _progress: dict[str, _Progress] = field(default_factory=dict)

    def follow(self, owed: list[Promise]) -> None:
        self._progress = {each.id: self._progress.get(each.id) or self._begin(each) for each in owed}

    def progress(self, promise: Promise) -> _Progress:
        return self._progress[promise.id]

    def audience(self, promise: Promise) -> str | None:
        """Whom it could be given to now."""
        board, wish = self.board, promise.wish
        there = [
            each.track
            for each in people(board)
            if not wish.place or each.camera == wish.place or each.is_in(wish.place)
        ]
        if promise.recipient:
            return next((t.id for t in there if promise.recipient in (t.id, t.profile)), None)
        if wish.person:
            seen = next((track.id for track in there if _is_called(track.name, wish.person)), None)
            heard = (
                self.in_touch and not wish.place and _is_called(board.mind.known.last_speaker, wish.person)
            )
            return seen or (WHOEVER_HEARS if heard else None)
        if there:
            return ANYONE
        # With no camera at all, nothing can say that the room is empty.
        return WHOEVER_HEARS if not wish.place and (self.in_touch or not board.cameras) else None

    @property
    def in_touch(self) -> bool:
        return self.board.clock.now() - self.board.history.addressed_at < STILL_THERE_SECONDS

    def _begin(self, promise: Promise) -> _Progress:
        """`Next time you see me` does not mean now."""
        clock = self.board.clock
        just_said = promise.in_conversation and clock.wall() - promise.set_at < JUST_SET_SECONDS
        waits = just_said and not promise.wish.due and self.audience(promise)
        return _Progress(never_left=clock.now() if waits else None)


def _is_called(name: str, wanted: str) -> bool:
    return bool(name) and words(wanted) in (words(name), words(name)[:1])


def _named(promise: Promise) -> str:
    return f"“{promise.wish.text[:60]}”, {conditions(promise.wish)}"


class _Asks(Question):
    def __init__(self, errand: Errand) -> None:
        super().__init__(errand.board)
        self.errand = errand


class OneIsDue(_Asks):
    title = "One is due?"

    def why_not(self) -> str | None:
        errand, owed, clock = self.errand, self.board.mind.owed, self.board.clock
        errand.follow(owed)
        errand.due = [each for each in owed if (each.wish.due or 0) <= clock.wall()]
        if not owed:
            return "no reminder is owed"
        return None if errand.due else f"{len(owed)} owed; next is {_named(owed[0])}"


class PersonIsHere(_Asks):
    title = "Its person is here?"

    def why_not(self) -> str | None:
        errand, running = self.errand, self.errand.chosen and self.errand.chosen[0]
        reasons = {promise: self._why_not(promise) for promise in errand.due}
        ready = [promise for promise, reason in reasons.items() if not reason]
        if not ready:
            errand.chosen = None
            return f"{len(errand.due)} due; {_named(errand.due[0])}: {reasons[errand.due[0]]}"
        chosen = running if running in ready else ready[0]
        errand.chosen = (chosen, errand.audience(chosen) or ANYONE)
        return None

    def _why_not(self, promise: Promise) -> str | None:
        progress, now = self.errand.progress(promise), self.board.clock.now()
        if (audience := self.errand.audience(promise)) is None:
            if progress.never_left is not None and now - progress.never_left >= AWAY_SECONDS:
                progress.never_left = None
            return "they are not there"
        if progress.never_left is not None:
            progress.never_left = now
            return "it waits for the next time"
        return "it will try again soon" if now < progress.retry_at else why_not_speak_up(self.board, audience)


class FloorIsFree(_Asks):
    title = "Floor free?"

    def why_not(self) -> str | None:
        if not (self.board.has_loudspeaker() or self.errand.in_touch):  # whoever types can read it
            return "there is no loudspeaker"
        return why_floor_is_taken(self.board)


class Give(Job):
    """Converse plays it. It is owed until `TakeStock` finds that it was heard to its end."""

    title = "Give it"

    def __init__(self, errand: Errand) -> None:
        super().__init__(errand.board)
        self._errand = errand

    async def start(self) -> None:
        board, chosen = self.board, self._errand.chosen
        assert chosen
        promise, audience = chosen
        progress, wish = self._errand.progress(promise), promise.wish
        scene, evidence = board.scene(), (as_hit(promise),)
        overture = Overture(
            scene, board.clock.now(), evidence=evidence, purpose="reminder", audience=audience
        )
        opening = f"{wish.person}, a reminder:" if wish.person else "A reminder:"
        try:
            await give_voice(board, overture, [plain(opening), plain(wish.text)])
        except Exception:
            self._put_off(progress)
            raise
        if self._errand.chosen == chosen and promise in board.mind.owed:
            self._put_off(progress)
            board.report(Volunteered(overture))

    def _put_off(self, progress: _Progress) -> None:
        delay = min(FIRST_RETRY_SECONDS * 2**progress.tries, LONGEST_RETRY_SECONDS)
        progress.tries, progress.retry_at = progress.tries + 1, self.board.clock.now() + delay
