"""What the worker and weights tests run in a child."""

import itertools
import os
import sys
import threading
from pathlib import Path

from config.faults import Fault
from models.hosting import interruptible


class Hosted:
    def __init__(self, fault=None):
        print("noise on standard output")
        if fault:
            raise fault
        self._notes = []

    def note(self, *notes):
        self._notes += notes
        return self._notes

    def count(self, limit=None):
        yield from itertools.islice(itertools.count(), limit)

    def wait_for_cancel(self):
        cancelled = threading.Event()
        with interruptible(cancelled.set):
            yield "waiting"
            cancelled.wait()

    def hang(self):
        threading.Event().wait()

    def refuse(self):
        raise Fault("No", "ask nicely")

    def crash(self):
        raise RuntimeError("private words")

    def surroundings(self):
        return sys.path, os.nice(0)


def convert(source, target):
    Path(target, "half").touch()
    with Path(source, "conversions").open("a") as conversions:
        conversions.write("x")
    Path(target, "weights").write_text(Path(source, "weights").read_text().upper())
