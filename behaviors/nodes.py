"""The few kinds of node that the tree is made of. No tick ever blocks."""

from __future__ import annotations

import asyncio
import logging
from abc import abstractmethod
from collections.abc import Coroutine, Iterator

from py_trees.behaviour import Behaviour
from py_trees.common import ParallelPolicy, Status
from py_trees.composites import Composite, Parallel, Selector, Sequence

from config.faults import Fault, as_fault

from .blackboard import Blackboard


class Leaf(Behaviour):
    title = ""
    forceable = True  # whether debug mode, or a failure for its own defect, may answer in its place
    beside_a_force = False  # then an error is the force's doing, and the debugger deals with it
    _defect = ""

    def __init__(self, board: Blackboard) -> None:
        super().__init__(self.title)
        self.board = board

    def because(self, reason: str, status: Status) -> Status:
        self.feedback_message = reason
        return status

    # py_trees' own `tick` and `stop` spend most of their time wording log lines that are never shown.

    def tick(self) -> Iterator[Behaviour]:
        if self.status is not Status.RUNNING:
            self.initialise()
        try:
            status = self.update()
        except Exception as error:
            # Going on without one that keeps the turns true would leave them stuck; a restart clears them.
            if self.beside_a_force or not self.forceable:
                raise
            status = self._fail_for(as_fault(error, self.name).cause)
        if status is not Status.RUNNING:
            self.terminate(status)
        self.status = status
        yield self

    def _fail_for(self, defect: str) -> Status:
        """A defect stops its own branch alone, and is logged once."""
        if defect != self._defect:
            self._defect = defect
            logging.getLogger(__name__).error("%s.", defect)
        return self.because(defect, Status.FAILURE)

    def stop(self, new_status: Status) -> None:
        self.terminate(new_status)
        self.status = new_status


class Question(Leaf):
    """A condition. When the answer is no, it says why."""

    when_not = Status.FAILURE

    @abstractmethod
    def why_not(self) -> str | None: ...

    def update(self) -> Status:
        reason = self.why_not()
        return self.because(reason or "", self.when_not if reason else Status.SUCCESS)


class Wait(Question):
    """A condition that keeps its branch running until the answer is yes."""

    when_not = Status.RUNNING


class Job(Leaf):
    """Starts a coroutine, reports on it each tick, and cancels it when the tree moves on."""

    def __init__(self, board: Blackboard) -> None:
        super().__init__(board)
        self._own_tasks: dict[str, asyncio.Task[None]] = {}

    @abstractmethod
    def start(self) -> Coroutine[None, None, None]: ...

    def tasks(self) -> dict[str, asyncio.Task[None]]:
        """Where the task is kept. Whoever owns this table decides when it is cancelled."""
        return self._own_tasks

    def failed(self, fault: Fault) -> None:
        self.feedback_message = fault.cause

    def update(self) -> Status:
        tasks = self.tasks()
        task = tasks[self.name] = tasks.get(self.name) or self.board.work.start(self.start())
        self.feedback_message = ""
        if not task.done():
            return Status.RUNNING
        if task.cancelled():
            return self.because("cancelled", Status.FAILURE)
        if error := task.exception():
            self.failed(as_fault(error, self.name))
            return Status.FAILURE
        return Status.SUCCESS

    def terminate(self, new_status: Status) -> None:
        if task := self._own_tasks.pop(self.name, None):
            task.cancel()


class _Sequence(Sequence):
    stop = Composite.stop  # as its own, less the log line


class _Selector(Selector):
    stop = Composite.stop


class Independently(Parallel):
    """Ticks every child, for ever. Unlike in a plain parallel, one that fails does not stop the others."""

    def __init__(self, name: str, *children: Behaviour) -> None:
        super().__init__(name, ParallelPolicy.SuccessOnAll(synchronise=False), children)

    def tick(self) -> Iterator[Behaviour]:
        for child in self.children:
            yield from child.tick()
        self.status = Status.RUNNING
        yield self


def sequence(name: str, *children: Behaviour, memory: bool = False) -> Behaviour:
    """Each in turn, until one does not succeed. With `memory`, it goes on from the one that is running."""
    return _Sequence(name, memory, list(children))


def first_of(name: str, *children: Behaviour, memory: bool = False) -> Behaviour:
    """The first that does not fail; without `memory`, it stops any that was running below it."""
    return _Selector(name, memory, list(children))


def together(name: str, *children: Behaviour) -> Behaviour:
    """All at once, until all have succeeded or one fails."""
    return Parallel(name, ParallelPolicy.SuccessOnAll(synchronise=False), children)
