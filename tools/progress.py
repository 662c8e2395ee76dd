"""A spinner on standard error while a person waits. Where that is no terminal, nothing is written."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.live import Live

_spinning: list[Live] = []  # one at most


@contextlib.contextmanager
def working(doing: str) -> Iterator[None]:
    """Whole lines on standard error pass above it. All other output and any question need `aside`."""
    with aside():
        if sys.stderr.isatty():
            _start(_spinner(doing))
        try:
            yield
        finally:
            done()


@contextlib.contextmanager
def aside() -> Iterator[None]:
    """Leaves the terminal to what is inside."""
    paused = _spinning[:]
    done()
    try:
        yield
    finally:
        for spinner in paused:
            _start(spinner)


def done() -> None:
    """For a command that goes on after the wait is over."""
    while _spinning:
        _spinning.pop().stop()


def _start(spinner: Live) -> None:
    _spinning.append(spinner)
    spinner.start(refresh=True)


def _spinner(doing: str) -> Live:
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner

    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    # Left to itself, it would take standard output to the terminal, away from a file or a pipe.
    return Live(Spinner("line", doing), console=console, transient=True, redirect_stdout=False)
