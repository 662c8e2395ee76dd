"""Which changes are worth a thought. One waits at a time, and it fades while it does."""

from __future__ import annotations

from dataclasses import dataclass, replace

from config.cognition import NoticingSettings
from models.roles import Image
from store.notices import Entry

from ..scene import Scene
from ..sense.track import Track
from .changes import Change

PASSED_OVER = 40
FORGOTTEN_HABIT = 0.01


@dataclass(eq=False)
class Stimulus:
    change: Change
    entry: Entry  # its line in the ledger, which grows at each step
    at: float
    scene: Scene
    frozen_at: float
    before: Image | None
    in_hand: bool = False  # a model is working on it
    waits_because: str = "something else came first"
    notice_id: str = ""  # once it is stored
    encounters: tuple[str, ...] = ()

    @property
    def tracks(self) -> list[Track]:
        return [*self.scene.tracks, *filter(None, [self.change.track])]


class Stimuli:
    def __init__(self, limits: NoticingSettings) -> None:
        self.waiting: Stimulus | None = None
        self.passed_over: tuple[Entry, ...] = ()  # newest first; a flickering chair must not fill the disk
        self._limits = limits
        self._habits: dict[tuple[str, str], tuple[float, float]] = {}  # how often each came, and when last

    def habituate(self, change: Change, weight: float, now: float) -> float:
        """Its salience, which halves for each time that it has come lately."""
        half_life = self._limits.habituation_half_life_seconds
        lately = {key: count * 0.5 ** ((now - at) / half_life) for key, (count, at) in self._habits.items()}
        self._habits = {key: (count, now) for key, count in lately.items() if count > FORGOTTEN_HABIT}
        times = lately.get(change.habit, 0)
        self._habits[change.habit] = (times + 1, now)
        return round(weight * 0.5**times, 3)

    def offer(self, new: Stimulus) -> None:
        salience = new.entry.salience
        if salience < self._limits.minimum_salience:
            reason = new.entry.reason or "it has happened too often lately"
            self._pass_over(replace(new.entry, decision="ignored", reason=reason))
        elif self.waiting and self.strength(self.waiting, new.at) >= salience:
            self._pass_over(replace(new.entry, decision="dropped", reason="a stronger event came first"))
        else:
            self.drop("a stronger event took its place", new.at)
            self.waiting = new

    def fade(self, now: float) -> None:
        if waiting := self.waiting:
            if not waiting.in_hand and self.strength(waiting, now) < self._limits.minimum_salience:
                self.drop(f"it faded while it waited: {waiting.waits_because}", now)
            waiting.in_hand = False

    def strength(self, stimulus: Stimulus, now: float) -> float:
        waited = (now - stimulus.at) / self._limits.salience_half_life_seconds
        return round(stimulus.entry.salience * 0.5**waited, 3)

    def drop(self, reason: str, now: float) -> None:
        if (waiting := self.waiting) and not waiting.notice_id:
            faded_to = self.strength(waiting, now)
            self._pass_over(replace(waiting.entry, faded_to=faded_to, decision="dropped", reason=reason))
        self.waiting = None

    def finish(self, stimulus: Stimulus) -> None:
        if self.waiting is stimulus:
            self.waiting = None
            if not stimulus.notice_id:
                self._pass_over(stimulus.entry)

    def ledger(self, now: float) -> tuple[Entry, ...]:
        """The entries that are not in the store."""
        if not (waiting := self.waiting) or waiting.notice_id:
            return self.passed_over
        reason = "the models are looking at it" if waiting.in_hand else waiting.waits_because
        faded_to = round(self.strength(waiting, now), 2)
        return (replace(waiting.entry, faded_to=faded_to, reason=reason), *self.passed_over)

    def clear(self) -> None:
        self.waiting, self.passed_over, self._habits = None, (), {}

    def _pass_over(self, entry: Entry) -> None:
        self.passed_over = (replace(entry, words=""), *self.passed_over)[:PASSED_OVER]
