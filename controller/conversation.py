"""The floor and the turns, moved together.

Newly accepted words hold up every older turn until the model has judged them. If they are real, the older
turns give way. If not, a paused reply resumes, and a question that was still unanswered is taken up again.
"""

from __future__ import annotations

import logging
from collections import deque

from behaviors import events
from behaviors.converse.draft import Draft
from config.faults import Fault
from drivers.clock import Clock
from drivers.playback import Outlet
from drivers.sound import MICROPHONE_RATE

from .floor import Floor
from .turn import Turn

MAX_LIVE_TURNS = 6
MAX_WAITING_TURNS = 16
HOLD_UP_SECONDS = 5  # beyond an utterance's own length, its recognition may keep the next one waiting

log = logging.getLogger(__name__)


class Overloaded(Fault):
    pass


class Conversation:
    def __init__(self, clock: Clock, outlet: Outlet) -> None:
        self.floor = Floor(clock)
        self.turns: list[Turn] = []  # oldest first; each stays until it is remembered
        self.last_admitted: Turn | None = None  # the newest whose audio had words
        self.refused_utterances = 0
        self._waiting: deque[Turn] = deque()  # typed or sent, and waiting for a free floor
        self._clock = clock
        self._outlet = outlet

    @property
    def next_turn(self) -> Turn | None:
        """The turn that needs the tree most: one to put away, audio in the order heard, the newest words."""
        return next(
            iter(
                [turn for turn in self.turns if turn.is_over]
                or [turn for turn in self.turns if turn.draft.awaits_recognition]
                or [turn for turn in reversed(self.turns) if turn.draft.words or turn.draft.fault]
                or self.turns
            ),
            None,
        )

    @property
    def open_turn(self) -> Turn | None:
        return self._find(self.floor.talking)

    # What the microphone heard.

    def speech_began(self, draft: Draft) -> None:
        if self.floor.mute_is_on or self.open_turn:
            return
        if len(self._live()) >= MAX_LIVE_TURNS:
            self.refused_utterances += 1
            log.warning("An utterance was refused: %d turns are still unsettled.", MAX_LIVE_TURNS)
            return
        self._withdraw_overture()
        self.turns.append(turn := Turn(self._clock, "voice", draft))
        self.floor.onset(turn.id)
        self._follow_floor()

    def speech_paused(self, draft: Draft) -> None:
        if turn := self.open_turn:
            turn.pause(draft)

    def speech_resumed(self) -> None:
        if turn := self.open_turn:
            turn.resume()

    def speech_ended(self, draft: Draft) -> None:
        if turn := self.open_turn:
            turn.commit(draft)
            self.floor.utterance_ended(turn.id)
            self._admit(turn)
            self._follow_floor()

    # What people asked for.

    def submit(self, turn: Turn) -> None:
        """A typed or recorded turn. It stops a reply that is sounding, and otherwise waits in line."""
        if len(self._waiting) >= MAX_WAITING_TURNS:
            raise Overloaded(f"{MAX_WAITING_TURNS} turns are already waiting", "send this one again later")
        self._waiting.append(turn)
        self._withdraw_overture()
        if (playing := self._find(self.floor.playing)) and playing.draft.aloud:
            self._give_way(playing, "a newer turn was sent")
        self._follow_floor()

    def set_muted(self, muted: bool) -> None:
        self.floor.set_muted(muted)
        if muted and (turn := self.open_turn):
            self._end(turn, "reject", "the microphone was muted")
        self._follow_floor()

    def stop(self) -> None:
        """End every turn, so that what was said can still be remembered."""
        self.turns += self._waiting
        self._waiting.clear()
        for turn in self._live():
            unheard = turn.state in ("hearing", "drafting")
            self._end(turn, "reject" if unheard else "give_way", "the controller stopped")
        self._follow_floor()

    # What the tree reported.

    def volunteer(self, draft: Draft) -> None:
        """Speech that nobody asked for. It takes a free floor or none, and then is like any reply."""
        if self.floor.free and not self._waiting:
            self.turns.append(turn := Turn(self._clock, "unasked", draft))
            self._accept(turn)

    def apply(self, event: events.TurnEvent) -> None:
        if (turn := self._find(event.turn_id)) is None or turn.is_over:
            return
        match event:
            case events.Transcribed():
                self._admit(turn)
            case events.ChoseSilence() if turn.id == self.floor.owed:
                self._end(turn, "stay_silent", turn.draft.reason)
            case events.ChoseToReply() if turn.id == self.floor.owed:
                self._end_older_than(turn)
            case events.ReplyStarted() if self.floor.start_reply(turn.id, turn.revision):
                self._end_older_than(turn)
                turn.speak()
            case events.ReplyEnded() if turn.state == "speaking":
                self._finish(turn)
            case events.ReplyFailed(reason=reason):
                self._end(turn, "fail", reason)
        self._follow_floor()

    def put_away(self, turn_id: str) -> None:
        self.turns = [turn for turn in self.turns if turn.id != turn_id]

    def check_deadlines(self) -> None:
        while self._waiting and self._waiting[0].overdue:
            self.turns.append(self._waiting.popleft())
        for turn in self._live():
            if turn.overdue:
                self._end(turn, "fail", f"it was {turn.state} for too long")
                self._follow_floor()
        unheard = [turn for turn in self._live() if turn.draft.awaits_recognition]
        if unheard[1:] and (utterance := unheard[0].draft.utterance):
            patience = HOLD_UP_SECONDS + len(utterance.samples) / MICROPHONE_RATE
            if unheard[0].seconds_in_state > patience:
                self._end(unheard[0], "fail", "its recognition was holding up newer words")
                self._follow_floor()

    def _admit(self, turn: Turn) -> None:
        """Accept or reject an utterance, once it has both ended and been through recognition."""
        draft = turn.draft
        if turn.state != "committed" or turn.id not in self.floor.pending or draft.awaits_recognition:
            return
        if draft.words:
            self.last_admitted = turn
            self._accept(turn)
        elif not draft.fault:
            self._end(turn, "reject", draft.reason)
        elif self._live() == [turn]:
            self._accept(turn)  # only to say that it failed
        else:
            self._end(turn, "fail", str(draft.fault))

    def _accept(self, turn: Turn) -> None:
        held = self._find(self.floor.owed)
        turn.revision = self.floor.accept(turn.id)
        turn.draft.accepted.set()
        if held and held.draft.fault:
            self._end(held, "fail", str(held.draft.fault))
        elif held and not held.is_over:
            held.replace_draft(held.draft.again())

    def _end_older_than(self, turn: Turn) -> None:
        for older in self.turns[: self.turns.index(turn)]:
            self._give_way(older, "the person said something newer")

    def _withdraw_overture(self) -> None:
        """Until it has begun, anybody else goes first."""
        if (owed := self._find(self.floor.owed)) and owed.source == "unasked":
            self._give_way(owed, "someone spoke first")

    def _give_way(self, turn: Turn, reason: str) -> None:
        if turn.state == "speaking" and turn.draft.playback.finished:
            self._finish(turn)
        else:
            self._end(turn, "give_way", reason)

    def _finish(self, turn: Turn) -> None:
        fault = turn.draft.fault
        self._end(turn, "fail" if fault else "finish", str(fault or ""))

    def _end(self, turn: Turn, trigger: str, reason: str) -> None:
        if not turn.end(trigger, reason):
            return
        held = [older for older in self._live() if older.state == "committed" and older.revision]
        if held and turn.id == self.floor.owed:
            self._accept(held[-1])
        self.floor.release(turn.id)

    def _follow_floor(self) -> None:
        if self._waiting and self.floor.free:
            self.turns.append(turn := self._waiting.popleft())
            if turn.source == "typed":
                self._accept(turn)
            else:
                self.floor.onset(turn.id)
                self.floor.utterance_ended(turn.id)
        audible = self._find(self.floor.audible)
        sounding = audible and audible.draft.aloud and not audible.draft.playback.finished
        self._outlet.sound(audible.draft.playback if audible and sounding else None)

    def _live(self) -> list[Turn]:
        return [turn for turn in self.turns if not turn.is_over]

    def _find(self, turn_id: str | None) -> Turn | None:
        return next((turn for turn in self.turns if turn.id == turn_id), None)
