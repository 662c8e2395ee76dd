"""A supervised child process that hosts one model, so that it can neither block nor crash the controller."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import pickle
import socket
import subprocess
import sys
from collections.abc import AsyncGenerator, Callable
from typing import Any

from config.faults import Fault

from .hosting import HEADER, PING, Reply, Request, child_command, frame

OPENING_SECONDS = 180
PING_EVERY_SECONDS = 5
PING_SECONDS = 10
_REMEDY = "it restarts by itself; if this goes on, check the free memory and run `egg-controller audit`"


class Worker:
    """Opened with `async with`, once. `factory` is `module:name`, or a top-level class or function.

    Calls run one at a time. A cancelled one is skipped, or stops at its next `yield` or
    `hosting.checkpoint()`. A `Fault` from hosted code fails that call; any other error ends the child.
    So does too long a silence, whether or not the caller still waits.
    """

    def __init__(
        self,
        factory: str | Callable[..., object],
        *args: Any,
        niceness: int = 0,
        timeout_seconds: float = 60,
        python: str = sys.executable,
    ) -> None:
        self._factory = factory if isinstance(factory, str) else f"{factory.__module__}:{factory.__name__}"
        self._name = self._factory.rpartition(":")[2]
        self._args = args
        self._niceness = niceness
        self._python = python
        self._timeout_seconds = timeout_seconds
        self.last_call_seconds = 0.0
        self._ids = itertools.count(1)
        self._inboxes: dict[int, asyncio.Queue[Reply]] = {}
        self._unfinished: dict[int, float] = {}  # oldest first, each with how long it may keep silent
        self._watchdog: asyncio.TimerHandle | None = None
        self._fault: Fault | None = None
        self._ended = asyncio.Event()
        self._fresh: Callable[[], None] = lambda: None

    async def __aenter__(self) -> Worker:
        async with contextlib.AsyncExitStack() as stack:
            ours, theirs = socket.socketpair()
            with theirs:
                reader, self._writer = await asyncio.open_unix_connection(sock=ours)
                stack.callback(self._writer.transport.abort)
                self._process = subprocess.Popen(  # noqa: ASYNC220 (it returns at once, with no child watcher)
                    child_command(
                        "models.hosting:host",
                        *(str(theirs.fileno()), str(self._niceness), self._name),
                        python=self._python,
                    ),
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )
            # Shielded, since a death cancels the closing too, and would leave a zombie.
            stack.push_async_callback(lambda: asyncio.shield(asyncio.to_thread(self._process.wait)))
            stack.callback(self._end, "was closed")
            stack.callback(asyncio.create_task(self._deliver(reader)).cancel)
            await self._result(self._factory, self._args, OPENING_SECONDS)
            self._cleanup = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._cleanup.aclose()

    @property
    def pid(self) -> int:
        return self._process.pid

    async def call(self, method: str, *args: Any) -> Any:
        return await self._result(method, args, self._timeout_seconds)

    async def stream(self, method: str, *args: Any) -> AsyncGenerator[Any, None]:
        """What a generator method yields. The timeout applies to each item."""
        async with contextlib.aclosing(self._exchange(method, args, self._timeout_seconds)) as replies:
            async for reply in replies:
                if reply.kind == "item":
                    yield reply.value

    async def watch(self, fresh: Callable[[], None]) -> None:
        """Call `fresh` now and at every answer, and raise when the child has gone or hangs."""
        self._fresh = fresh
        fresh()
        while not self._fault:
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._ended.wait(), PING_EVERY_SECONDS)
            if not (self._fault or self._unfinished):  # or the next person to need it would find the hang
                self._send(PING, (), PING_SECONDS)
        self._raise_if_ended()

    async def _result(self, method: str, args: tuple[Any, ...], seconds: float) -> Any:
        result = [reply async for reply in self._exchange(method, args, seconds)][-1]
        self.last_call_seconds = result.seconds
        return result.value

    async def _exchange(
        self, method: str, args: tuple[Any, ...], seconds: float
    ) -> AsyncGenerator[Reply, None]:
        self._raise_if_ended()
        request = self._send(method, args, seconds)
        inbox = self._inboxes[request.id] = asyncio.Queue()
        try:
            while (reply := await inbox.get()).kind == "item":
                yield reply
        except (asyncio.CancelledError, GeneratorExit):
            if not self._fault:
                self._writer.write(frame(Request(request.id, None)))
            raise
        finally:
            del self._inboxes[request.id]
        if reply.kind == "fault":
            raise reply.value
        yield reply

    def _send(self, method: str, args: tuple[Any, ...], seconds: float) -> Request:
        request = Request(next(self._ids), method, args)
        self._writer.write(frame(request))
        self._unfinished[request.id] = seconds
        if len(self._unfinished) == 1:
            self._wind_watchdog()
        return request

    def _wind_watchdog(self) -> None:
        if self._watchdog:
            self._watchdog.cancel()
        if not self._fault and (seconds := next(iter(self._unfinished.values()), None)):
            how = f"gave no answer in {seconds:g} s"
            self._watchdog = asyncio.get_running_loop().call_later(seconds, self._end, how)

    async def _deliver(self, reader: asyncio.StreamReader) -> None:
        try:
            while True:
                (size,) = HEADER.unpack(await reader.readexactly(HEADER.size))
                reply = pickle.loads(await reader.readexactly(size))
                self._fresh()
                if reply.kind != "item":
                    del self._unfinished[reply.id]
                self._wind_watchdog()
                if reply.kind == "crash":
                    self._end(f"failed ({reply.value})")
                elif inbox := self._inboxes.get(reply.id):
                    inbox.put_nowait(reply)
        except (asyncio.IncompleteReadError, OSError):
            self._end("died")

    def _end(self, how: str) -> None:
        """Kill the child, which holds nothing worth saving, and fail all that wait for it."""
        if self._fault:
            return
        self._fault = Fault(f"The {self._name} process {how}", _REMEDY)
        self._process.kill()
        self._wind_watchdog()
        self._ended.set()
        for request_id, inbox in self._inboxes.items():
            inbox.put_nowait(Reply(request_id, "fault", self._fault))

    def _raise_if_ended(self) -> None:
        if self._fault:
            raise self._fault
