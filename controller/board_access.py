"""Which leaves read and write each key of the blackboard, found by reading their source.

It follows a leaf into the helpers, properties and tools that it names. It sees branches that have never run,
and it costs a tick nothing. It does not see a change made through a value that a call returned.
"""

from __future__ import annotations

import ast
import functools
import inspect
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from types import FunctionType, ModuleType
from typing import NamedTuple

from py_trees.behaviour import Behaviour

from behaviors.blackboard import Blackboard

KEYS = tuple(key.name for key in fields(Blackboard))

# Methods outside `behaviors` that change their object: those of the built-in containers, and the store's.
_CHANGING = {
    "add",
    "append",
    "clear",
    "discard",
    "extend",
    "pop",
    "popleft",
    "remove",
    "setdefault",
    "update",
}
_CHANGING |= {"put_nowait", "write", "commit", "tidy"}

_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass
class Access:
    readers: list[str] = field(default_factory=list)  # the ids of leaves
    writers: list[str] = field(default_factory=list)


class _Value(NamedTuple):
    """What an expression stands for, as far as can be told without running it."""

    thing: object = None
    key: str = ""  # the key that it was reached through


def board_access(board: Blackboard, nodes: Mapping[str, Behaviour]) -> dict[str, Access]:
    access = {key: Access() for key in KEYS}
    for id, node in nodes.items():
        if not node.children:
            reading = _Reading(board)
            reading.read_leaf(node)
            for key in reading.read | reading.written:
                (access[key].writers if key in reading.written else access[key].readers).append(id)
    return access


class _Reading:
    def __init__(self, board: Blackboard) -> None:
        self.board = board
        self.read: set[str] = set()
        self.written: set[str] = set()
        self.tabled: set[type] = set()  # the classes in tables that were named, such as the tools
        self.attributes: set[str] = set()  # those asked of something unknown
        self._followed: set[tuple[FunctionType, int, str]] = set()

    def read_leaf(self, leaf: Behaviour) -> None:
        for base in type(leaf).__mro__:
            for member in tuple(vars(base).values()):
                self.follow(member, _Value(leaf))
        # Which entry of a table is picked cannot be told, so a method that is named is read in each of them.
        followed = 0
        while followed != (followed := len(self._followed)):
            for kind, name in itertools.product(tuple(self.tabled), tuple(self.attributes)):
                self.follow(getattr(kind, name, None), _Value(kind))

    def follow(self, member: object, owner: _Value | None = None) -> None:
        function = inspect.unwrap(member) if isinstance(member, FunctionType) else None
        if not (function and function.__module__.startswith("behaviors.")) or function.__name__ == "__init__":
            return
        visit = (function, id(owner and owner.thing), owner.key if owner else "")
        source = _functions(function.__code__.co_filename).get(function.__code__.co_firstlineno)
        if source and visit not in self._followed:
            self._followed.add(visit)
            _Body(self, function.__globals__, {"self": owner} if owner else {}).read(source)


class _Body:
    def __init__(self, reading: _Reading, module: Mapping[str, object], names: dict[str, _Value]) -> None:
        self._reading, self._module, self._names = reading, module, names

    def read(self, function: _Function) -> None:
        for statement in function.body:
            self._value(statement)

    def _value(self, node: ast.AST) -> _Value:
        match node:
            case ast.Name(id="board") | ast.Attribute(attr="board" | "_board"):
                return _Value(self._reading.board)
            case ast.Name(id=name):
                return self._names.get(name) or self._named(self._module.get(name))
            case ast.Attribute() | ast.Subscript():
                value = self._part(node)
                if value.key and not isinstance(node.ctx, ast.Load):
                    self._reading.written.add(value.key)
                return value
            case ast.Assign(targets=[target], value=source) | ast.NamedExpr(target=target, value=source):
                return self._assign(target, source)
        for child in ast.iter_child_nodes(node):
            self._value(child)
        return _Value()

    def _assign(self, target: ast.expr, source: ast.expr) -> _Value:
        if isinstance(target, ast.Tuple) and isinstance(source, ast.Tuple):
            for each in zip(target.elts, source.elts, strict=False):
                self._assign(*each)
            return _Value()
        value = self._value(source)
        if isinstance(target, ast.Name):
            self._names[target.id] = value
        else:
            self._value(target)
        return value

    def _part(self, node: ast.Attribute | ast.Subscript) -> _Value:
        reading, owner = self._reading, self._value(node.value)
        if isinstance(node, ast.Subscript):
            self._value(node.slice)
            return _Value(key=owner.key)
        thing = inspect.getattr_static(owner.thing, node.attr, None)
        if owner.thing is reading.board and node.attr in KEYS:
            reading.read.add(node.attr)
            return _Value(thing, node.attr)
        if owner.thing is None and not owner.key:
            reading.attributes.add(node.attr)
        if isinstance(owner.thing, ModuleType):
            return self._named(thing)
        if owner.key and node.attr in _CHANGING:
            reading.written.add(owner.key)
        if isinstance(thing, (property, FunctionType)):
            reading.follow(thing.fget if isinstance(thing, property) else thing, owner)
            return _Value(key=owner.key)
        return _Value(thing, owner.key)

    def _named(self, thing: object) -> _Value:
        """A function that is named at all is taken to be called."""
        self._reading.follow(thing)
        self._reading.tabled.update(_classes_in(thing))
        return _Value(thing)


def _classes_in(thing: object) -> Iterator[type]:
    entries = thing.values() if isinstance(thing, dict) else thing if isinstance(thing, tuple) else ()
    return (entry for entry in entries if isinstance(entry, type))


@functools.cache
def _functions(file: str) -> dict[int, _Function]:
    """A file's functions and methods, by the line that their code starts at."""
    path = Path(file)
    top = ast.parse(path.read_bytes()).body if path.is_file() else []  # a dataclass's methods have no file
    members = (member for node in top for member in (node.body if isinstance(node, ast.ClassDef) else [node]))
    functions = (member for member in members if isinstance(member, _Function))
    return {min([it.lineno, *(mark.lineno for mark in it.decorator_list)]): it for it in functions}
