"""Tools that write to the memory, search it and erase it. What they write commits with the turn."""

from __future__ import annotations

from pydantic import Field

from config.faults import UsageFault
from store.forgetting import Matching, Person, Selection, Span
from store.records import MOST_NAME_CHARACTERS, Correction, Naming, Note, Tag

from ..blackboard import Blackboard, TurnView
from .consent import why_not_just_asked
from .history import ForgetRequest
from .prompt import memory_line, within_budget
from .tools import Action


class RememberThis(Action):
    """Keep a fact that the person asks you to remember."""

    tool_name = "remember"
    informs = False

    fact: str = Field(min_length=1, description="As one sentence.")
    subject: str = Field(default="", description="Such as passport.")
    attribute: str = Field(default="", description="Such as location.")
    value: str = Field(default="", description="Such as the blue drawer.")

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        turn.draft.facts.append(Note(self.fact, self.subject, self.attribute, self.value))
        return "Remembered."


class SetName(Action):
    """Keep the name that the person asks to be called."""

    tool_name = "set_name"
    informs = False

    name: str = Field(min_length=1, max_length=MOST_NAME_CHARACTERS)

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        turn.draft.facts.append(Naming(self.name))
        return "Remembered."


class Correct(Action):
    """Replace something you were told earlier, which the person says is wrong or has changed."""

    tool_name = "correct"
    informs = False

    old: str = Field(min_length=1, description="What you were told.")
    new: str = Field(min_length=1, description="What is true now, as one sentence.")

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        draft, note = turn.draft, Note(self.new)
        hits = await board.store.search(self.old, 1, now=board.clock.wall(), relevant_only=True)
        draft.facts.append(Correction(hits[0].id, note) if hits else note)
        return "Corrected." if hits else "Remembered; nothing earlier matched."


class SearchMemory(Action):
    """Look for something from earlier conversations that the notes do not give."""

    tool_name = "search_memory"
    has_side_effects = False

    query: str = Field(min_length=1)

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        hits = within_budget(await board.store.search(self.query, now=board.clock.wall(), relevant_only=True))
        known = {hit.id for hit in turn.draft.evidence}
        turn.draft.found += [hit for hit in hits if hit.id not in known]
        return "\n".join(map(memory_line, hits)) or "Nothing was found."


class Forget(Action):
    """Prepare to erase memories, when the person asks you to forget. Give just one argument."""

    tool_name = "forget"

    words: str = Field(default="", description="Erase whatever mentions these words.")
    person: str = Field(default="", description="Erase a person, by name.")
    last_minutes: float = Field(
        default=0, ge=0, allow_inf_nan=False, description="Erase this much recent time."
    )

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        selection = self._selection(board.clock.wall())
        preview = await board.store.preview(selection)
        if not preview.total:
            return "Nothing like that is remembered."
        board.history.forget_request = ForgetRequest(selection, turn.id, board.clock.now())
        ask = f"Nothing is erased yet. Say that {preview.total} items would go for good, and ask for a yes."
        return f"{ask} Say this too: {preview.warning}" if preview.warning else ask

    def _selection(self, now: float) -> Selection:
        if sum(map(bool, (self.words, self.person, self.last_minutes))) != 1:
            raise UsageFault("It is unclear what to forget", "give exactly one argument")
        if self.last_minutes:
            return Span(now - 60 * self.last_minutes)
        return Person(self.person) if self.person else Matching(self.words)


class ConfirmForgetting(Action):
    """Erase what you just offered to forget, because the person has now said yes."""

    tool_name = "confirm_forgetting"
    is_a_yes = True
    seconds = 200  # the whole file is rewritten

    @classmethod
    def why_not(cls, board: Blackboard) -> str | None:
        return why_not_just_asked(board, board.history.forget_request)

    async def run(self, board: Blackboard, turn: TurnView) -> str:
        request = board.history.forget_request
        assert request
        board.history.clear()
        turn.draft.off_record = True
        turn.draft.evidence, turn.draft.history = (), ()
        forgotten = await board.store.forget(request.selection)
        if forgotten.remaining_traces:
            turn.draft.tags.append(Tag("tool", f"{forgotten.remaining_traces} traces remain on the disk"))
            return f"{forgotten.removed} items were erased, but traces remain on the disk for now."
        return f"{forgotten.removed} items were erased."


MEMORY_TOOLS = (RememberThis, SetName, Correct, SearchMemory, Forget, ConfirmForgetting)
