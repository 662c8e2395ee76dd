"""Tools for what is in view. They are offered only while a camera is live."""

from __future__ import annotations

from pydantic import Field

from config.faults import UsageFault
from store.forgetting import Person
from store.records import MOST_NAME_CHARACTERS, Naming

from ..blackboard import Blackboard, TurnView
from ..learn.objects import admit
from ..sense import actions, shapes
from ..sense.track import Track
from .history import ForgetRequest
from .tools import Action


class _Seeing(Action):
    @classmethod
    def why_not(cls, board: Blackboard) -> str | None:
        return None if board.views else "no camera is live"


def _meant(turn: TurnView, what: str) -> tuple[str, Track]:
    """In the frames of the moment that they spoke. Of several, the one that somebody holds."""
    fits = [
        (view, track)
        for view in turn.draft.scene.views
        for track in view.tracks
        if what.casefold() in (track.label, track.noun, track.name.casefold())
    ]
    held = [
        (view, track)
        for view, track in fits
        if any(p.is_person and p is not track and shapes.shared_area(p.box, track.box) for p in view.tracks)
    ]
    if len(chosen := fits if len(fits) == 1 else held) != 1:
        raise UsageFault(f"{len(fits)} of those are in view", "ask the person to show just the one")
    return chosen[0][0].camera, chosen[0][1]


class FocusCamera(_Seeing):
    """Turn your attention to one camera."""

    tool_name = "focus_camera"
    informs = False

    camera: str

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        actions.focus_camera(board, self.camera, asked=True)
        return "Focused."


class InspectEntity(_Seeing):
    """Look closely at one person or thing in view, to describe it or read it."""

    tool_name = "inspect_entity"
    has_side_effects = False
    quotes_the_world = True
    preface = "Let me look."
    seconds = 60
    calls_a_turn = 2

    what: str = Field(min_length=1, description="As the notes call it, such as cup.")

    @classmethod
    def why_not(cls, board: Blackboard) -> str | None:
        return super().why_not(board) or (None if board.lenses.vlm.part else "there is no vision model")

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        _, track = _meant(turn, self.what)
        description = await actions.inspect_entity(board, track)
        return f'It looks like this: "{description}"' + (
            f' Written on it: "{track.text}"' if track.text else ""
        )


class TeachObject(_Seeing):
    """Keep the name that the person gives to a thing that they show you."""

    tool_name = "teach_object"
    informs = False

    what: str = Field(min_length=1, description="As the notes call it, such as cup.")
    name: str = Field(min_length=1, max_length=MOST_NAME_CHARACTERS, description="Such as amber mug.")

    @classmethod
    def why_not(cls, board: Blackboard) -> str | None:
        learns = board.settings.object_learning.enabled
        return super().why_not(board) or (None if learns else "object learning is switched off")

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        camera, track = _meant(turn, self.what)
        if track.is_person:
            raise UsageFault("That is a person", "use set_name")
        admit(board, camera, track)
        board.note(track.id, name=self.name, verdict="" if track.verdict == "rejected" else track.verdict)
        turn.draft.facts.append(Naming(self.name, track.profile or track.id))
        return "Remembered."


class DontRememberMe(_Seeing):
    """Stop remembering the person in view, because they ask you not to remember them."""

    tool_name = "dont_remember_me"

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        people = [track for track in turn.draft.scene.tracks if track.is_person]
        if len({person.profile or person.id for person in people}) != 1:
            raise UsageFault("It is unclear who asks", "ask them to say it again when they alone are in view")
        profile = people[0].profile or people[0].id
        await actions.stop_remembering(board, profile)
        board.history.forget_request = ForgetRequest(Person(people[0].id), turn.id, board.clock.now())
        lasting = await _how_long(board, profile)
        return f"Nothing is kept of them {lasting}. Say so, and ask for a yes to erase what you already know."


async def _how_long(board: Blackboard, profile: str) -> str:
    """Only a face carries the request to their next visit."""
    if not (finder := board.lenses.faces.part):
        return "until they leave, as you cannot tell faces"
    if any(each.profile == profile for each in await board.store.faces(finder.model)):
        return "from now on"
    return "until they leave, and after that only if they face the camera now, so that you know them again"


SIGHT_TOOLS = (FocusCamera, InspectEntity, TeachObject, DontRememberMe)
