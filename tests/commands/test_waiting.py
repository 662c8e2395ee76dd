"""What a person sees while a command works, and what it spares them."""

import json
import subprocess
import sys

import pytest
import typer

from tools import cli
from tools.bench import waits, waits_commands
from tools.bench.waits_commands import Wait, at_a_terminal


def test_a_terminal_shows_a_spinner_and_standard_output_holds_the_json_alone(stopped_egg, tmp_path):
    stopped_egg.models.may_reply.clear()
    with (
        (tmp_path / "out").open("wb") as out,
        at_a_terminal(stopped_egg.config, ["ask", "Hello", "--json"], out.fileno()) as run,
    ):
        run.until("Waiting for the reply")
        stopped_egg.models.may_reply.set()
        run.until()
        assert run.process.wait() == 0
    assert "Waiting for the reply" in run.shown
    assert json.loads((tmp_path / "out").read_text())["reply"] == "Noted."


def test_an_export_goes_to_its_file_while_the_spinner_turns_and_a_log_gets_no_spinner(stopped_egg, tmp_path):
    with (
        (tmp_path / "out").open("wb") as out,
        at_a_terminal(stopped_egg.config, ["memory", "export"], out.fileno()) as run,
    ):
        run.until()
    assert "Going through the memory" in run.shown
    piped = stopped_egg.cli("memory", "export")
    assert (piped.stdout, piped.stderr) == ((tmp_path / "out").read_text(), "")
    assert json.loads(piped.stdout)["evidence"] == []


def test_asking_a_running_controller_loads_no_controller():
    code = "import sys, tools.cli, tools.asking, tools.auditing, tools.explaining; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"controller.loop", "store.store", "nicegui", "cv2"} & set(loaded.stdout.split())


def test_the_benchmark_knows_every_command():
    def names(group, *path):
        for name, command in group.commands.items():
            yield from names(command, name) if hasattr(command, "commands") else [" ".join((*path, name))]

    lists = (waits_commands.WITHOUT_THE_STORE, waits_commands.WITH_A_CONTROLLER, waits_commands.ON_THE_STORE)
    known = {"serve", *waits_commands.NOT_TIMED, *(command.name for each in lists for command in each)}
    assert set(names(typer.main.get_command(cli.app))) - known == set()


@pytest.mark.parametrize(
    ("name", "usual", "large", "missed"),
    [
        ("memory export", Wait(2, 0.3), Wait(20, 0.3), ""),
        ("memory export", Wait(2, 0.3), Wait(40, 0.3), "outgrows its job"),
        ("why, alone", Wait(0.5, 0.5), Wait(1.2, 1.2), "no progress"),
        ("GET /api/turns", Wait(0.05, 0.05), Wait(0.5, 0.5), "outgrows its job"),
    ],
)
def test_the_benchmarks_verdicts(name, usual, large, missed):
    assert waits.miss(name, {"usual": usual, "large": large}) == missed
