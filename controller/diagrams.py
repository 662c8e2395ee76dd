"""The machines and the tree as pictures, drawn from the tables and nodes that really run."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

import pydot

from .floor import Floor
from .machine import StateMachine
from .recovery import Recovery
from .snapshot import Node
from .turn import Turn

MACHINES: dict[str, type[StateMachine]] = {"Floor": Floor, "Turn": Turn, "Recovery": Recovery}

_SHAPES = {"parallel": "parallelogram", "selector": "octagon", "sequence": "box", "leaf": "ellipse"}


def machine_edges(machine: type[StateMachine]) -> list[tuple[str, str, str]]:
    """Each source and destination that the table joins, with the triggers that do."""
    triggers: dict[tuple[str, str], dict[str, None]] = {}
    for row in machine.TABLE:
        for source in row.sources.split():
            triggers.setdefault((source, row.dest), {})[row.trigger] = None
    return [(source, dest, ", ".join(names)) for (source, dest), names in triggers.items()]


def machine_mermaid(machine: type[StateMachine]) -> str:
    edges = [f"  {source} -->|{triggers}| {dest}" for source, dest, triggers in machine_edges(machine)]
    states = [f"  {state}([{state}]):::state_{state}" for state in machine.STATES]
    return "\n".join(["flowchart TB", *states, *edges])


def tree_text(root: Node) -> str:
    def lines(node: Node, first: str, rest: str) -> Iterator[str]:
        yield f"{first}{node.name}" if node.kind == "leaf" else f"{first + node.name:<44}{node.kind}"
        for child in node.children:
            last = child is node.children[-1]
            yield from lines(child, rest + ("└─ " if last else "├─ "), rest + ("   " if last else "│  "))

    return "\n".join(lines(root, "", ""))


def tree_graph(root: Node) -> pydot.Dot:
    graph, numbers = pydot.Dot("egg", rankdir="LR", ordering="out"), count()

    def add(node: Node) -> str:
        name = f"n{next(numbers)}"
        graph.add_node(pydot.Node(name, label=f'"{node.name}"', shape=_SHAPES[node.kind], fontname="sans"))
        for child in node.children:
            graph.add_edge(pydot.Edge(name, add(child)))
        return name

    add(root)
    return graph
