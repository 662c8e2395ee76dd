"""Watches a replay, and sets what the controller did beside the labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from behaviors import events
from controller.loop import Controller
from store import episodes
from store.mind_schema import UNASKED
from store.records import TurnRecord
from store.store import Store

from . import trace as shapes
from .labels import Labels, Speech, Visit

SLACK_SECONDS = 0.5  # between a label's edges and the moment that the controller notices


@dataclass(frozen=True)
class _Arrival:
    seconds: float
    camera: str
    entity: str


class Tracing:
    def __init__(self, controller: Controller, labels: Labels) -> None:
        self._controller, self._labels = controller, labels
        self._began = controller.clock.wall()
        self._turns: list[TurnRecord] = []
        self._arrivals: list[_Arrival] = []
        self._recognitions: list[shapes.Recognition] = []
        controller.listeners.append(self._hear)

    async def trace(self) -> dict[str, Any]:
        """Once the controller has stopped. What no label speaks of is left out, and so is not measured."""
        labels = self._labels
        async with Store(self._controller.board.store.data_dir).connect() as store:
            starts = [time - self._began for time in await store.query(episodes.starts, self._began)]
            known = await store.labels([arrival.entity for arrival in self._arrivals])
        profiles = {entity: label.profile for entity, label in known.items()}
        return shapes.Trace(
            event_boundaries=self._boundaries(starts),
            identity=[row for visit in labels.people for row in self._identities(visit, profiles)],
            retrieval=[self._retrieval(speech) for speech in labels.speech or () if speech.relevant_ids],
            interactions=[] if labels.speech is None else self._interactions(labels.speech),
            asr=self._recognitions,
            thresholds=labels.thresholds,
        ).model_dump(exclude_none=True)

    def _hear(self, event: events.Event) -> None:
        match event:
            case events.Sighted(camera, entity, "person", True):
                self._arrivals.append(_Arrival(self._controller.clock.wall() - self._began, camera, entity))
            case events.Remembered(record, stored):
                self._turns.append(record)
                turn = next(turn for turn in self._controller.conversation.turns if turn.id == record.id)
                if said := turn.draft.utterance:
                    self._recognitions.append(
                        shapes.Recognition(
                            accepted=bool(record.heard),
                            vad=said.could_be_speech,
                            rms=round(said.voiced_rms, 5),
                            evidence_id=record.id if stored else "",
                        )
                    )

    def _boundaries(self, starts: Sequence[float]) -> shapes.Boundaries:
        labels = self._labels
        found = shapes.Boundaries(tolerance_seconds=labels.tolerance_seconds)
        if labels.boundaries is not None:
            found.expected, found.predicted = labels.boundaries, [round(start, 2) for start in starts]
        if labels.static:
            found.static_event_count = sum(any(each.holds(at) for each in labels.static) for at in starts)
            found.static_duration_seconds = sum(each.end - each.start for each in labels.static)
        return found

    def _identities(self, visit: Visit, profiles: Mapping[str, str]) -> list[shapes.Identity]:
        """Of the visits under way, an arrival belongs to the one that began last."""

        def visit_of(arrival: _Arrival) -> Visit | None:
            here = [each for each in self._labels.people if each.camera in (None, arrival.camera)]
            under_way = [each for each in here if each.holds(arrival.seconds, SLACK_SECONDS)]
            return max(under_way, key=lambda each: each.start, default=None)

        seen_as = [
            profiles.get(each.entity, each.entity) for each in self._arrivals if visit_of(each) is visit
        ]
        return [shapes.Identity(truth_id=visit.id, predicted_id=id, confirmed=True) for id in seen_as or [""]]

    def _turns_of(self, speech: Speech) -> list[TurnRecord]:
        def label_of(turn: TurnRecord) -> Speech | None:
            began = turn.time - self._began
            near = [each for each in self._labels.speech or () if each.holds(began, SLACK_SECONDS)]
            return min(near, key=lambda each: max(each.start - began, began - each.end), default=None)

        return [turn for turn in self._turns if turn.source != UNASKED and label_of(turn) is speech]

    def _interactions(self, labelled: Sequence[Speech]) -> list[shapes.Interaction]:
        """A reply to something that has no label is speech that nobody asked for."""
        groups = [(speech.directed, self._turns_of(speech)) for speech in labelled]
        claimed = {turn.id for _, turns in groups for turn in turns}
        groups += [(False, [turn]) for turn in self._turns if turn.reply and turn.id not in claimed]
        replies = [(asked, " ".join(turn.reply for turn in turns if turn.reply)) for asked, turns in groups]
        return [
            shapes.Interaction(directed=asked, spoken=bool(said), response=said) for asked, said in replies
        ]

    def _retrieval(self, speech: Speech) -> shapes.Retrieval:
        hits = [hit for turn in self._turns_of(speech) for hit in turn.evidence]
        found = [shapes.Hit(owner_id=hit.source_id or hit.id, provenance=[hit.id]) for hit in hits]
        return shapes.Retrieval(relevant_ids=speech.relevant_ids, hits=found)
