"""No order of events makes a stale reply audible, or leaves the floor stuck."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from behaviors import events
from behaviors.converse.draft import Draft
from behaviors.converse.endpointing import Utterance
from behaviors.scene import Scene
from config.faults import Fault
from controller.conversation import Conversation
from controller.turn import DEADLINE_SECONDS, Turn
from drivers.clock import RecordingClock
from drivers.playback import Outlet
from drivers.sound import silence

SOUND = Utterance(silence(160), 500, 0.1)
# Mostly the turn that the tree would pick, but also any turn there ever was, as a late event would name.
WHICH = st.one_of(st.none(), st.none(), st.none(), st.integers(0, 50))


class Speaker(Outlet):
    playback = None

    def sound(self, playback):
        self.playback = playback


class AnyOrderOfEvents(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.clock, self.speaker = RecordingClock(0), Speaker()
        self.conversation = Conversation(self.clock, self.speaker)
        self.floor = self.conversation.floor
        self.known = {}
        self.endings = {}
        self.answered_since = set()  # turns that a newer one has really interrupted or superseded

    def draft(self):
        return Draft(Scene(), self.clock.now(), SOUND)

    def pick(self, which):
        turns = list(self.known.values())
        return (which is None and self.conversation.next_turn) or turns[(which or 0) % len(turns)]

    @rule(mark=st.sampled_from(["began", "paused", "ended"]))
    def microphone(self, mark):
        getattr(self.conversation, f"speech_{mark}")(self.draft())

    @rule()
    def speech_resumes(self):
        self.conversation.speech_resumed()

    @rule()
    def a_whole_utterance(self):
        self.conversation.speech_began(self.draft())
        self.conversation.speech_ended(self.draft())

    @precondition(lambda self: len(self.conversation._waiting) < 3)
    @rule(typed=st.booleans())
    def a_turn_is_sent(self, typed):
        draft = Draft(Scene(), 0, words="Hello") if typed else self.draft()
        self.conversation.submit(Turn(self.clock, "typed" if typed else "recording", draft))

    @rule()
    def it_speaks_up(self):
        turns, was_free = len(self.conversation.turns), self.floor.free
        self.conversation.volunteer(Draft(Scene(), self.clock.now()))
        assert len(self.conversation.turns) == turns + was_free

    @invariant()
    def nobody_waits_for_unasked_speech_to_begin(self):
        live = [(turn.source, turn.state) for turn in self.conversation.turns if not turn.is_over]
        if ("unasked", "committed") in live:
            assert len(live) == 1 and not self.conversation._waiting

    @rule(muted=st.booleans())
    def mute(self, muted):
        self.conversation.set_muted(muted)

    @precondition(lambda self: self.known)
    @rule(which=WHICH, words=st.sampled_from(["Hello", "Hello", "", None]))
    def recognition_ends(self, which, words):
        turn = self.pick(which)
        if turn.draft.awaits_recognition:
            turn.draft.words, turn.draft.fault = words, Fault("Broken", "mend it") if words is None else None
        self.conversation.apply(events.Transcribed(turn.id))

    @precondition(lambda self: self.known)
    @rule(which=WHICH, start=st.booleans())
    def the_model_replies(self, which, start):
        turn = self.pick(which)
        if turn.id == self.floor.owed:
            self.answered_since |= {
                older.id for older in self.conversation.turns[: self.conversation.turns.index(turn)]
            }
        self.conversation.apply(events.ChoseToReply(turn.id))
        if start:
            self.a_reply_tries_to_start(which)

    @precondition(lambda self: self.known)
    @rule(which=WHICH)
    def a_reply_tries_to_start(self, which):
        turn = self.pick(which)
        before = (
            turn.state,
            turn.revision == self.floor.revision,
            bool(self.floor.pending),
            self.floor.playing,
        )
        turn.draft.aloud = True
        self.conversation.apply(events.ReplyStarted(turn.id))
        if turn.state == "speaking" and before[0] != "speaking":
            assert before == ("committed", True, False, None)

    @precondition(lambda self: self.known)
    @rule(which=WHICH, kind=st.sampled_from([events.ChoseSilence, events.ReplyEnded, events.ReplyFailed]))
    def the_tree_reports(self, which, kind):
        self.conversation.apply(kind(self.pick(which).id, *["broken"][: kind is events.ReplyFailed]))

    @rule(seconds=st.sampled_from([0, 0, 11, 100, 300]))
    def time_passes(self, seconds):
        self.clock.seconds += seconds
        self.conversation.check_deadlines()
        for turn in self.conversation.turns:
            if turn.is_over:
                self.conversation.put_away(turn.id)

    @invariant()
    def only_the_current_reply_is_audible(self):
        self.known |= {turn.id: turn for turn in self.conversation.turns}
        live = [turn for turn in self.known.values() if not turn.is_over]
        if self.speaker.playback:
            (turn,) = live  # nobody is talking, and no words are waiting to be recognised or judged
            assert turn.state == "speaking" and turn.draft.playback is self.speaker.playback
            assert turn.id not in self.answered_since
        else:
            assert [turn.state for turn in live] != ["speaking"], "a reply was left paused"

    @invariant()
    def the_floors_state_tells_the_truth(self):
        floor = self.floor
        truths = {
            "barge_pending": floor.talking and floor.playing,
            "audio_detected": floor.talking,
            "transcribing": floor.pending,
            "processing": floor.owed,
            "response_playing": floor.playing,
            "muted": floor.mute_is_on,
            "listening": True,
        }
        assert floor.state == next(state for state, holds in truths.items() if holds)
        live = {turn.id for turn in self.conversation.turns if not turn.is_over}
        assert {floor.talking, floor.owed, floor.playing, *floor.pending} - {None} <= live
        assert floor.free == (not live)

    @invariant()
    def an_ending_is_final(self):
        for turn in self.known.values():
            if turn.is_over or turn.id in self.endings:
                assert self.endings.setdefault(turn.id, turn.state) == turn.state

    def teardown(self):
        for _ in range(2):
            self.time_passes(max(DEADLINE_SECONDS.values()) + 1)
        assert self.floor.state in ("listening", "muted") and self.speaker.playback is None


TestAnyOrderOfEvents = AnyOrderOfEvents.TestCase
TestAnyOrderOfEvents.settings = settings(max_examples=400, stateful_step_count=40)
