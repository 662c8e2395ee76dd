"""The tools of a narrator. They only read, and each result is short."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from config.faults import Fault
from store.chapters import Passage, Section

from ..blackboard import Blackboard
from ..converse.prompt import memory_line
from ..gate import Gate, Proposal, Refused
from .reducer import Part, shortened

RESULT_TOKENS = 200
RECALLED = 3


@dataclass(frozen=True)
class Found:
    text: str
    sources: tuple[str, ...] = ()
    involved: tuple[str, ...] = ()


async def _memory(board: Blackboard, part: Part, query: str) -> Found:
    known = {each.id for each in part.happenings}
    hits = await board.store.search(query, 4 * RECALLED, now=board.clock.wall(), relevant_only=True)
    new = [hit for hit in hits if hit.id not in known][:RECALLED]
    return Found(" ".join(map(memory_line, new)), tuple(hit.id for hit in new))


async def _graph(board: Blackboard, part: Part, query: str) -> Found:
    for node in (await board.store.entities_named(query))[:1]:
        around = await board.store.neighbourhood(node.id)
        names = {each.id: each.name for each in around.nodes if each.name}
        named = (link for link in around.links if link.source in names and link.target in names)
        links = sorted(named, key=lambda link: -link.count)[: 2 * RECALLED]
        return Found(
            "; ".join(f"{names[link.source]} {link.relation} {names[link.target]}" for link in links),
            tuple(link.evidence_id for link in links),
            tuple(end for link in links for end in (link.source, link.target)),
        )
    return Found("")


async def _evidence(board: Blackboard, part: Part, query: str) -> Found:
    lines = {str(number): line for number, line in enumerate(part.lines, 1)}
    found = query in lines and await board.store.inspect(lines[query].happenings[0].id)
    if not found:
        return Found("")
    later = found.item.superseded_by and await board.store.inspect(found.item.superseded_by)
    if later:
        return Found(f"It was later corrected to: {later.item.text}", (later.item.id,))
    return Found(found.item.text[-2 * RESULT_TOKENS :])


async def _web(board: Blackboard, part: Part, query: str) -> Found:
    return Found((await board.web.search(query)).text)


_TOOLS: dict[str, Callable[[Blackboard, Part, str], Awaitable[Found]]] = {
    "memory": _memory,
    "graph": _graph,
    "evidence": _evidence,
    "web": _web,
}


def _why_not(board: Blackboard, tool: str) -> str | None:
    may_search = board.settings.dreams.web_search and board.web.enabled
    return "dreams may not search the web" if tool == "web" and not may_search else None


def offered(board: Blackboard) -> list[str]:
    return [tool for tool in _TOOLS if not _why_not(board, tool)]


async def look_up(board: Blackboard, part: Part, tool: str, query: str) -> tuple[Passage, Found]:
    """The record of the call, which is also what the model is shown, and what it rests on."""
    try:
        with Gate(board).permit(Proposal("chore", f"dream {tool}", own_policy=lambda: _why_not(board, tool))):
            found = await _TOOLS[tool](board, part, query)
    except (Fault, Refused) as problem:
        found = Found(str(problem))
    record = shortened(f'{tool} "{query}": {found.text or "nothing was found"}', RESULT_TOKENS)
    return Passage(Section.LOOKUP, record, found.sources), found
