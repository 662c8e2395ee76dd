"""What is recalled once a change is known to be real."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime

from store import conclusions, notices
from store.inspector import Item
from store.records import Hit

from ..blackboard import Blackboard
from ..sense.track import Track
from ..think.notes import Notes
from ..think.policy import OBSERVATION_POLICY, Directive, ObservationPolicy
from .stimuli import Stimulus

RECENT_TURNS = 3
RELATED = 3
REFLECTIONS = 3
MOST_CHARACTERS_EACH = 200


def directives(board: Blackboard, tracks: Iterable[Track]) -> list[Directive]:
    """What the last dream said to do about these tracks."""
    policy = next((each for each in board.mind.known.documents if each.name == OBSERVATION_POLICY), None)
    wanted = {entity for track in tracks for entity in (track.id, track.profile)}
    found = ObservationPolicy.model_validate_json(policy.text).directives if policy else ()
    return [directive for directive in found if directive.entity in wanted]


async def recall(board: Blackboard, stimulus: Stimulus, room: int) -> Notes:
    """The weightiest first."""
    store, mind, scene, notes = board.store, board.mind, stimulus.scene, Notes(room)
    notes.add(f"[Time: {_when(board.clock.wall())}]")
    notes.add(f"[What changed: {stimulus.change.words}. The camera shows: {stimulus.entry.grounding}]")
    stimulus.encounters = tuple([await _met(board, track) for track in scene.tracks if track.is_person])
    for line in stimulus.encounters or ["[Nobody is here to hear you]"]:
        notes.add(line)
    if mind.open_question(board.clock.now()):
        notes.add("[Your last question has not been answered]")
    profiles = [mind.known.profiles.get(track.profile) for track in scene.tracks]
    notes.sources += [each.id for each in (*mind.known.documents, *profiles) if each]
    for line in (*mind.notes_on(scene), *mind.standing_notes()):
        notes.add(line)
    called = {each: track.called for track in scene.tracks for each in (track.id, track.profile)}
    for directive in directives(board, scene.tracks):
        about = called.get(directive.entity, "what is in view")
        notes.add(f"[Your plan for {about}: {directive.action}, because {directive.reason}]")
    for item in await store.query(notices.recent_talk, RECENT_TURNS):
        notes.add(_said(item), item.id)
    world = await store.world.summary(now=board.clock.wall())
    if world.text:
        notes.add(f"[The room: {world.text}]", *world.evidence)
    for item in await store.query(conclusions.reflections, REFLECTIONS):
        notes.add(f"[{_when(item.time)}, you noted: {item.text}]", item.id)
    query = f"{stimulus.change.what} {stimulus.entry.grounding}"
    now = board.clock.wall()
    for hit in await store.search(query, RELATED, present=scene.entities, now=now, relevant_only=True):
        notes.add(_said(hit), hit.id)
    return notes


async def _met(board: Blackboard, person: Track) -> str:
    if person.anonymous:
        return "[Here: a person. You do not keep who they are, so do not ask]"
    known = await board.store.query(notices.encounters, person.id)
    who = known.name or "a person whose name you do not know"
    if known.previous_visit is None:
        return f"[Here: {who}. You do not remember seeing them before]"
    return f"[Here: {who}. This is visit {known.visits}; the last was {_when(known.previous_visit)}]"


def _said(item: Item | Hit) -> str:
    return (
        f'[{_when(item.time)}, {item.speaker} said: "{" ".join(item.text.split())[:MOST_CHARACTERS_EACH]}"]'
    )


def _when(time: float) -> str:
    return f"{datetime.fromtimestamp(time):%A, %B %-d, %-I:%M %p}"
