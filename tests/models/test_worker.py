import asyncio
import contextlib
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from config.faults import Fault
from models.worker import Worker
from tests.waiting import until

HOSTED = "tests.models.hosted:Hosted"


def is_running(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"


@pytest.fixture
async def worker():
    async with Worker(HOSTED) as worker:
        yield worker
    assert not is_running(worker.pid)


async def test_calls_and_streams_give_their_results_and_print_nothing(capfd, worker):
    assert await worker.call("note", bytes(5 << 20)) == [bytes(5 << 20)]
    assert [item async for item in worker.stream("count", 3)] == [0, 1, 2]
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize("endless", ["count", "wait_for_cancel"])
async def test_cancelling_stops_a_running_call_and_skips_a_waiting_one(worker, endless):
    async with contextlib.aclosing(worker.stream(endless)) as stream:
        await anext(stream)
        waiting = asyncio.create_task(worker.call("note", "skipped"))
        await asyncio.sleep(0)
        waiting.cancel()
        await asyncio.wait([waiting])
    assert await worker.call("note", "run") == ["run"]


async def test_a_fault_fails_only_its_call(worker):
    with pytest.raises(Fault, match="ask nicely"):
        await worker.call("refuse")
    assert await worker.call("note", 1) == [1]


async def test_any_other_error_ends_the_child_without_quoting_it(worker):
    with pytest.raises(Fault, match="RuntimeError") as raised:
        await worker.call("crash")
    assert "private" not in str(raised.value)
    with pytest.raises(Fault):
        await worker.watch(lambda: None)


async def test_a_death_reaches_the_watcher_and_every_caller(worker):
    waiting = asyncio.gather(worker.watch(lambda: None), worker.call("hang"), return_exceptions=True)
    os.kill(worker.pid, signal.SIGKILL)
    assert all("died" in fault.cause for fault in await waiting)
    with pytest.raises(Fault, match="died"):
        await worker.call("note")


async def test_a_hung_call_is_a_fault():
    async with Worker(HOSTED, timeout_seconds=0.2) as worker:
        with pytest.raises(Fault, match="no answer"):
            await worker.call("hang")
        await until(lambda: not is_running(worker.pid))


async def test_a_hang_is_a_fault_though_its_caller_gave_up():
    async with Worker(HOSTED, timeout_seconds=0.2) as worker:
        impatient = asyncio.create_task(worker.call("hang"))
        await asyncio.sleep(0)
        os.kill(worker.pid, signal.SIGSTOP)
        impatient.cancel()
        with pytest.raises(Fault, match=r"no answer in 0\.2 s"):
            await asyncio.wait_for(worker.watch(lambda: None), 20)


async def test_a_child_that_nobody_calls_is_checked_too(worker, monkeypatch):
    monkeypatch.setattr("models.worker.PING_EVERY_SECONDS", 0.01)
    answers = []
    watching = asyncio.create_task(worker.watch(lambda: answers.append(1)))
    await until(lambda: len(answers) > 3)
    assert await worker.call("note", 1) == [1]
    monkeypatch.setattr("models.worker.PING_SECONDS", 0.2)
    await until(lambda: len(answers) > 8)
    os.kill(worker.pid, signal.SIGSTOP)
    with pytest.raises(Fault, match="no answer"):
        await asyncio.wait_for(watching, 20)


async def test_a_call_that_was_cancelled_in_time_is_no_hang(worker):
    async with contextlib.aclosing(worker.stream("wait_for_cancel")) as stream:
        await anext(stream)
    await until(lambda: not worker._unfinished)


async def test_a_child_is_reaped_even_if_closing_is_cancelled():
    loop, busy = asyncio.get_running_loop(), threading.Event()
    worker = await Worker(HOSTED).__aenter__()
    loop.set_default_executor(ThreadPoolExecutor(1))
    loop.run_in_executor(None, busy.wait)
    closing = asyncio.create_task(worker.__aexit__())
    await asyncio.sleep(0)
    closing.cancel()
    await asyncio.wait([closing])
    busy.set()
    await until(lambda: not Path(f"/proc/{worker.pid}").exists())


@pytest.mark.parametrize("error", [Fault("No weights", "pull them"), OSError("No weights")])
async def test_a_failure_to_open_says_why(error):
    with pytest.raises(Fault, match="No weights"):
        await Worker(HOSTED, error).__aenter__()


async def test_the_terminal_s_interrupt_is_left_to_the_parent(worker):
    os.kill(worker.pid, signal.SIGINT)
    assert await worker.call("note", 1) == [1]


async def test_the_current_directory_is_not_on_its_path(tmp_path, monkeypatch):
    for name in ("models", "config", "signal"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".")
    async with Worker(HOSTED, niceness=3) as worker:
        path, niceness = await worker.call("surroundings")
    assert not {"", ".", str(tmp_path)} & set(path)
    assert niceness == min(os.nice(0) + 3, 19)


async def test_it_dies_with_its_parent():
    program = f"""
import asyncio
from models.worker import Worker
async def main():
    async with Worker({HOSTED!r}) as worker:
        print(worker.pid, flush=True)
        await worker.call("hang")
asyncio.run(main())
"""
    parent = await asyncio.create_subprocess_exec(sys.executable, "-c", program, stdout=subprocess.PIPE)
    child = int(await parent.stdout.readline())
    assert is_running(child)
    parent.kill()
    await parent.wait()
    await until(lambda: not is_running(child))
