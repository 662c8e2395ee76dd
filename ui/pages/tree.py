"""The live tree, and the machines drawn from their tables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from nicegui import ui

from controller.commands import Commands
from controller.diagrams import MACHINES, machine_mermaid
from controller.machine import Move
from controller.snapshot import Node, Snapshot, TurnState

from ..live import Live, card

# A sign as well as a colour, for those who cannot tell the colours apart.
_SIGNS = {"SUCCESS": "✓", "FAILURE": "✗", "RUNNING": "▶", "INVALID": "·"}
_LAST_RUN = {"SUCCESS": "succeeded", "FAILURE": "failed", "INVALID": "was stopped"}
_MERMAID = {
    "theme": "dark",
    "themeVariables": {"fontSize": "15px", "edgeLabelBackground": "#1b1d21"},
    "flowchart": {"nodeSpacing": 14, "rankSpacing": 22, "padding": 8},
}


async def draw(commands: Commands, live: Live) -> None:
    with ui.element().classes("columns tree-page"):
        with card("Tree"):
            ui.label("▶ running   ✓ success   ✗ failure   · not reached").classes("quiet whitespace-pre-wrap")
            _tree(live)
        with ui.element().classes("stack"):
            _machine(live, "Floor", lambda snapshot: [("floor", snapshot.floor, snapshot.floor_move)])
            _machine(
                live, "Turn", lambda snapshot: [(t.id[:6], t.state, t.last_move) for t in _turns(snapshot)]
            )
            _machine(
                live,
                "Recovery",
                lambda snapshot: [(c.name, c.state, c.last_move) for c in snapshot.components],
            )


def _walk(node: Node, depth: int = 0) -> Iterator[tuple[Node, int]]:
    yield node, depth
    for child in node.children:
        yield from _walk(child, depth + 1)


def _tree(live: Live) -> None:
    with ui.element().props("role=tree"):
        rows = [_Row(node, depth) for node, depth in _walk(live.snapshot.tree)]

    def show(root: Node) -> None:
        for row, (node, _) in zip(rows, _walk(root), strict=True):
            row.show(node)

    live.follow(lambda snapshot: snapshot.tree, show)


class _Row:
    def __init__(self, node: Node, depth: int) -> None:
        with ui.element().classes("tree-node").style(f"--depth: {depth}") as self._row:
            self._sign = ui.label().classes("sign")
            ui.label(node.name).classes("name")
            if node.children:
                ui.label(node.kind).classes("kind")
            self._note = ui.label().classes("quiet")
        self._row.props.update({"role": "treeitem", "aria-level": depth + 1, "data-node": node.name})

    def show(self, node: Node) -> None:
        self._sign.set_text(_SIGNS[node.status])
        has_rested = node.children and node.status in ("FAILURE", "INVALID")
        last_run = f"last run {_LAST_RUN[node.last_run]}" if node.last_run and has_rested else ""
        self._note.set_text(node.reason or last_run)
        self._row.props(f"data-status={node.status} data-last-run={node.last_run}")


def _turns(snapshot: Snapshot) -> Iterable[TurnState]:
    return snapshot.live_turns or filter(None, [snapshot.last_turn])


def _machine(live: Live, name: str, select: Callable[[Snapshot], list[tuple[str, str, Move | None]]]) -> None:
    """The diagram is drawn once; a class on its box lights each state that one of these machines is in."""
    machine = MACHINES[name]
    lit = ", ".join(f".in_{state} .state_{state}" for state in machine.STATES)
    ui.add_css(f":is({lit}) {{ --state-fill: var(--q-primary); --state-text: black; }}")

    def show(instances: list[tuple[str, str, Move | None]]) -> None:
        diagram.classes(replace=" ".join(["diagram", *{f"in_{state}" for _, state, _ in instances}]))
        for label, state, move in instances:
            ui.label(label)
            ui.label(state).classes(f"chip {state}")
            ui.label(f"from {move.source}, on {move.trigger}" if move else "").classes("quiet")

    with card(name):
        with ui.element().props(f"data-machine={name}") as diagram:
            ui.mermaid(machine_mermaid(machine), _MERMAID)
        live.redraw(ui.element().classes("health"), select, show)
