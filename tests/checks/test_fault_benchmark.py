"""The verdicts of the fault benchmark, which is itself too long to run here."""

import contextlib
from collections import Counter
from types import SimpleNamespace

from tools.bench.faults_mishaps import Mishap
from tools.bench.faults_report import report
from tools.bench.faults_watch import Incident


def incident(kind, part, *looks):
    """Struck at 100 and mended at 110."""
    followed = Incident(Mishap(kind, part, contextlib.nullcontext), struck=100, mended=110)
    for at, well in looks:
        followed.observe(well, at)
    return followed


def test_recovery_counts_from_the_mending():
    camera = incident("camera hung", "camera door", (101, True), (103, False), (109, True), (114, True))
    assert (camera.noticed, camera.recovery_seconds) == (103, 4)


def test_a_hung_worker_that_still_looks_healthy_has_not_cleared():
    assert incident("worker hung", "ocr", (111, True), (200, True)).cleared is None
    assert incident("worker hung", "ocr", (111, True), (120, False), (130, True)).recovery_seconds == 20


def test_each_broken_promise_is_reported():
    rounds = SimpleNamespace(
        answers=[True, False], panel_looks=[], errors=["?"], exited=True, seconds=60, left_out=[]
    )
    incidents = [incident("disk full", "store", (120, False)), incident("disk full", "store", (400, True))]
    watch = SimpleNamespace(incidents=incidents, unprovoked=Counter(), longest_silence=0)
    household = SimpleNamespace(replies=["a", "b"], reminders=[], page_errors=[])
    figures = report(rounds, watch, household, ["a"])
    assert [check["met"] for check in figures["checks"].values()] == [False] * 6
    assert figures["not_cleared"] == ["disk full (store)"] * 2
