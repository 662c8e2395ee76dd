"""What the background branches share on the blackboard."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from store.recollection import Recollection
from store.reminders import Promise

from ..converse.prompt import Situation
from ..notice.stimuli import Stimuli
from ..scene import Scene

QUESTION_OPEN_SECONDS = 30 * 60


@dataclass(frozen=True)
class OpenQuestion:
    asked_at: float
    encounters: tuple[str, ...]  # what was known of those who were asked


@dataclass
class Mind:
    store_is_open: Callable[[], object]
    stimuli: Stimuli
    stale: bool = True  # the store holds something newer than `known`
    known: Recollection = field(default_factory=Recollection)
    ended: set[str] = field(default_factory=set)  # reminders that the store may still call owed
    question: OpenQuestion | None = None

    @property
    def owed(self) -> list[Promise]:
        return [promise for promise in self.known.owed if promise.id not in self.ended]

    def open_question(self, now: float) -> OpenQuestion | None:
        question = self.question
        return question if question and now - question.asked_at < QUESTION_OPEN_SECONDS else None

    def standing_notes(self) -> list[str]:
        return [f"[{version.name}: {version.brief}]" for version in self.known.documents if version.brief]

    def notes_on(self, scene: Scene) -> list[str]:
        here = {track.profile: track.name for track in scene.tracks if track.is_entity}
        return [
            f"[About {name or 'the person in view'}: {profile.brief}]"
            for person, name in here.items()
            if (profile := self.known.profiles.get(person)) and profile.brief
        ]

    def consulted(self, scene: Scene) -> list[str]:
        """The ids of the versions that those notes quote."""
        profiles = (self.known.profiles.get(track.profile) for track in scene.tracks if track.is_entity)
        return [version.id for version in (*self.known.documents, *profiles) if version and version.brief]

    def advise(self, situation: Situation, now: float) -> Situation:
        notes = self.notes_on(situation.scene)
        if question := self.open_question(now):
            notes += [*question.encounters, "[You have asked a question. These words may be the answer]"]
        return replace(situation, standing_notes=self.standing_notes(), social_notes=notes)

    def clear(self) -> None:
        """Something was forgotten."""
        self.known, self.question, self.stale = Recollection(), None, True
        self.stimuli.clear()
