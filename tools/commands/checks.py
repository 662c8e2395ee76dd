"""Commands that check things: this machine, its devices, the code, and the speed."""

from __future__ import annotations

import importlib
import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from config.faults import Fault, UsageFault

from .. import invocation

ROOT = Path(__file__).resolve().parents[2]
HARDWARE_TESTS = ("microphone", "loudspeaker", "camera")
BENCHMARKS = ("voice", "share", "idle", "builtin", "recognition", "memory", "vision", "dream", "narration", "map")


def audit(ctx: typer.Context, as_json: invocation.AsJson = False) -> None:
    """Check the devices, models and services, beside a running controller too."""
    from ..auditing import run_audit

    checks = run_audit(invocation.settings(ctx))
    if as_json:
        invocation.print_json({"checks": [asdict(check) for check in checks]})
    else:
        for check in checks:
            print(
                f"{check.status:<5} {check.name:<18} {'; '.join(filter(None, (check.detail, check.remedy)))}"
            )
    raise typer.Exit(int(any(check.status == "fail" for check in checks)))


def hwtest(
    ctx: typer.Context,
    names: Annotated[list[str] | None, typer.Argument(help=", ".join(HARDWARE_TESTS))] = None,
) -> None:
    """Test the real devices. It plays a sound."""
    from config.loading import find_settings
    from controller.instance import is_running

    files = [str(ROOT / "hwtests" / f"test_{name}.py") for name in _chosen(names, HARDWARE_TESTS)]
    if is_running(invocation.settings(ctx).data_dir):
        raise Fault("A running controller holds the devices", "stop it first, or use `egg-controller audit`")
    named = {"EGG_CONFIG": str(path.absolute())} if (path := find_settings(ctx.find_root().obj)) else {}
    options = ["-c", os.devnull, "--rootdir", str(ROOT), "-p", "no:cacheprovider", "-v", "-rs", "--no-header"]
    result = subprocess.run([_program("pytest"), *options, *files], env=os.environ | named, check=False)
    raise typer.Exit(int(result.returncode != 0))


def test(pytest_arguments: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Run the linters and the tests of a checkout. With arguments, run just pytest with them."""
    if not (ROOT / "tests").is_dir() or not (ROOT / "egg").exists():
        raise UsageFault("The tests are not part of an installed package", "run ./egg test in a checkout")
    linters = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]
    failed = False
    for program, *arguments in [
        *([] if pytest_arguments else linters),
        ["pytest", *(pytest_arguments or [])],
    ]:
        print(f"$ {' '.join([program, *arguments])}", flush=True)
        failed |= subprocess.run([_program(program), *arguments], cwd=ROOT, check=False).returncode != 0
    raise typer.Exit(int(failed))


def bench(
    names: Annotated[list[str] | None, typer.Argument(help=", ".join(BENCHMARKS))] = None,
    shared: Annotated[Path, typer.Option(help="The folder with the rig and the recordings.")] = ROOT.parent
    / "shared",
    as_json: invocation.AsJson = False,
) -> None:
    """Measure speed and accuracy beside the peers. Run nothing else meanwhile."""
    chosen = _chosen(names, BENCHMARKS)
    if not (shared / "data").is_dir():
        raise UsageFault(f"{shared} does not hold the recordings", "name their folder with --shared")
    figures = {name: importlib.import_module(f"tools.bench.{name}").run(shared.absolute()) for name in chosen}
    if as_json:
        invocation.print_json(figures)


def _chosen(names: list[str] | None, known: tuple[str, ...]) -> list[str]:
    for name in names or ():
        if name.lower() not in known:
            raise UsageFault(f"There is none named {name}", f"choose from {', '.join(known)}")
    return [name.lower() for name in names or known]


def _program(name: str) -> str:
    return str(Path(sys.executable).with_name(name))
