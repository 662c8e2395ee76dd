"""The child's side of a `Worker`: build one object, then run its methods one at a time."""

from __future__ import annotations

import contextlib
import ctypes
import inspect
import os
import pickle
import pkgutil
import queue
import signal
import socket
import struct
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Literal

from config.faults import Fault

THREADS = min(len(os.sched_getaffinity(0)), 8)  # for one model; more only wait for memory
HEADER = struct.Struct("!I")
PING = "__sizeof__"  # a method that every object has, and that costs nothing
_PR_SET_PDEATHSIG = 1

# The packages have common names, so the current directory must leave the path before any import.
_BOOTSTRAP = """\
import sys; del sys.path[0]
import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path.append(sys.argv[1])
from models.hosting import enter; enter(*sys.argv[2:])
"""


@dataclass(frozen=True)
class Request:
    id: int
    method: str | None  # none cancels the request with this id
    args: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Reply:
    id: int
    kind: Literal["item", "result", "fault", "crash", "cancelled"]
    value: Any = None
    seconds: float = 0  # that a result took in the child


def frame(message: Request | Reply) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(body)) + body


def child_command(function: str, *args: str, python: str = sys.executable) -> list[str]:
    """The command line of a child that calls `module:function` with `args`."""
    return [python, "-E", "-c", _BOOTSTRAP, str(Path(__file__).parents[1]), function, *args]


def enter(function: str, *args: str) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    pkgutil.resolve_name(function)(*args)


class Cancelled(Exception):
    """Nobody waits for the running call any more."""


@dataclass
class _Job:
    request: Request
    cancelled: bool = False
    interrupts: list[Callable[[], None]] = field(default_factory=list)


_running = _Job(Request(0, None))  # outside a worker, nothing is ever cancelled


def checkpoint() -> None:
    """For hosted code: end the running call here if it was cancelled."""
    if _running.cancelled:
        raise Cancelled


@contextlib.contextmanager
def interruptible(interrupt: Callable[[], None]) -> Iterator[None]:
    """For hosted code: cancelling calls `interrupt` on another thread, to make the block end or raise."""
    _running.interrupts.append(interrupt)
    try:
        checkpoint()
        yield
    finally:
        _running.interrupts.remove(interrupt)


def host(descriptor: str, niceness: str, _name_for_ps: str) -> None:
    """The first request names the factory; the others name methods of what it built."""
    global _running
    os.nice(int(niceness))
    link = socket.socket(fileno=int(descriptor))
    waiting: queue.SimpleQueue[_Job] = queue.SimpleQueue()
    unfinished: dict[int, _Job] = {}
    threading.Thread(target=_listen, args=(link.makefile("rb"), waiting, unfinished), daemon=True).start()

    opening = waiting.get().request
    try:
        hosted = pkgutil.resolve_name(str(opening.method))(*opening.args)
    except Exception as error:
        link.sendall(frame(_failure(opening, error, str(error).partition("\n")[0][:200])))
        return
    link.sendall(frame(Reply(opening.id, "result")))
    while True:
        _running = waiting.get()
        for reply in _run(hosted, _running):
            link.sendall(frame(reply))
        del unfinished[_running.request.id]


def _run(hosted: object, job: _Job) -> Iterator[Reply]:
    request, began = job.request, time.perf_counter()
    try:
        checkpoint()
        result = getattr(hosted, str(request.method))(*request.args)
        if inspect.isgenerator(result):
            with contextlib.closing(result) as items:
                for item in items:
                    yield Reply(request.id, "item", item)
                    checkpoint()
            result = None
        yield Reply(request.id, "result", result, time.perf_counter() - began)
    except Exception as error:
        if job.cancelled:
            yield Reply(request.id, "cancelled")
        else:
            yield _failure(request, error, f"in {request.method}")  # its message might quote speech


def _failure(request: Request, error: Exception, detail: str) -> Reply:
    if isinstance(error, Fault):
        return Reply(request.id, "fault", error)
    return Reply(request.id, "crash", f"{type(error).__name__}: {detail}")


def _listen(link: BinaryIO, waiting: queue.SimpleQueue[_Job], unfinished: dict[int, _Job]) -> None:
    try:
        while header := link.read(HEADER.size):
            request = pickle.loads(link.read(*HEADER.unpack(header)))
            if request.method:
                unfinished[request.id] = _Job(request)
                waiting.put(unfinished[request.id])
            elif job := unfinished.get(request.id):
                job.cancelled = True
                for interrupt in tuple(job.interrupts):
                    interrupt()
    finally:
        os._exit(0)
