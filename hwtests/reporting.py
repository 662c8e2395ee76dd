"""A pytest plugin that reports in sentences, to the terminal and to the panel, and talks to the person."""

from __future__ import annotations

import os
import select
from collections.abc import Generator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import pytest

from config.faults import as_fault
from config.private_files import write_private
from controller import hardware_tests
from controller.audit.verdicts import failed
from models.readiness import Check

ANSWER_SECONDS = 120


class Reporter:
    def __init__(self, data_dir: Path) -> None:
        self._data_dir, self._folder = data_dir, hardware_tests.folder(data_dir)
        self._report = hardware_tests.Report(f"{datetime.now():%Y-%m-%d %H:%M}")
        self._measured = ""
        for file in (hardware_tests.JUNIT_FILE, hardware_tests.TEXT_FILE):
            (self._folder / file).unlink(missing_ok=True)
        self._update()

    def note(self, measured: str) -> None:
        """What the test under way has found. It must hold nothing that was heard or seen."""
        self._measured = measured

    def tell(self, instruction: str, wants_answer: bool = False) -> None:
        print(f">>>   {instruction}{' [y/n]' * wants_answer}", flush=True)
        self._update(now=instruction, wants_answer=wants_answer)

    def confirms(self, question: str) -> bool:
        self.tell(question, wants_answer=True)
        with os.fdopen(0, "rb", buffering=0, closefd=False) as keys:  # a buffer would hide lines from select
            while select.select([keys], [], [], ANSWER_SECONDS)[0] and (line := keys.readline()):
                if (answer := line.strip().lower()) in (b"y", b"yes", b"n", b"no"):
                    self._update(wants_answer=False)
                    return answer.startswith(b"y")
        pytest.skip("Nobody answered")

    def finish(self) -> None:
        report = self._report
        lines = [f"Hardware tests of {report.began}", *map(str, report.checks), report.summary, ""]
        write_private(self._folder / hardware_tests.TEXT_FILE, "\n".join(lines))
        self._update(now="", finished=True)
        print(f"{report.summary}. The reports are in {self._folder}.", flush=True)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._measured = ""
        self._update(now=f"Testing: {_name(nodeid)}", wants_answer=False)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            reason = report.longreprtext.rpartition("\n")[2].removeprefix("E").strip()
            self._add(Check(_name(report.nodeid), "fail", f"It cannot load ({reason})", "install again"))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, pytest.TestReport]:
        if call.when == "call" and self._measured:
            item.user_properties.append(("measured", self._measured))
        report = yield
        name = _name(item.nodeid)
        if call.excinfo and report.skipped:
            self._add(Check(name, "skip", str(call.excinfo.value)))
        elif call.excinfo:
            fault = as_fault(call.excinfo.value, "The test")
            report.longrepr = str(fault)  # JUnit gets the sentence too, and no traceback
            self._add(failed(name, fault))
        elif call.when == "call":
            self._add(Check(name, "pass", self._measured))
        return report

    def _add(self, check: Check) -> None:
        print(check, flush=True)
        self._update(checks=(*self._report.checks, check))

    def _update(self, **changes: Any) -> None:
        self._report = replace(self._report, **changes)
        hardware_tests.save(self._report, self._data_dir)


def _name(node_id: str) -> str:
    """`hwtests/test_camera.py::test_rate[door]` is `camera rate [door]`."""
    file, _, test = node_id.partition("::")
    function, bracket, case = test.partition("[")
    words = (Path(file).stem.removeprefix("test_"), function.removeprefix("test_").replace("_", " "))
    return " ".join(filter(None, (*words, bracket + case)))
