"""Commands that check things: this machine, its devices, the code, and the speed."""

from __future__ import annotations

import importlib
import shutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from config.faults import Fault, UsageFault

from .. import invocation, progress

ROOT = Path(__file__).resolve().parents[2]
SIDE_BY_SIDE = ("--numprocesses", "2", "--dist", "worksteal")  # many tests wait on real sound or a browser
BENCHMARKS = (
    "voice",
    "share",
    "idle",
    "start",
    "builtin",
    "recognition",
    "memory",
    "vision",
    "world",
    "dream",
    "narration",
    "map",
    "panel",
    "waits",
    "recorder",
    "month",
)
ONLY_WHEN_NAMED = ("faults",)  # it takes an hour


def audit(ctx: typer.Context, as_json: invocation.AsJson = False) -> None:
    """Check the devices, models and services, beside a running controller too."""
    with progress.working("Checking"):
        from ..auditing import run_audit

        checks = run_audit(invocation.settings(ctx))
    if as_json:
        invocation.print_json({"checks": [asdict(check) for check in checks]})
    else:
        print("\n".join(map(str, checks)))
    raise typer.Exit(int(any(check.status == "fail" for check in checks)))


def hwtest(
    ctx: typer.Context,
    names: Annotated[list[str] | None, typer.Argument(help="Which to run; --list names them.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="Say what each test does, and run none.")] = False,
    junit: Annotated[Path | None, typer.Option(help="Also write the JUnit report here.")] = None,
    as_json: invocation.AsJson = False,
) -> None:
    """Test the real devices, borrowing them from a running controller. It plays sounds."""
    from controller import hardware_tests

    if listing:
        for name, covers in hardware_tests.TESTS.items():
            print(f"{name:<12} {covers}{' (only when named)' * (name in hardware_tests.ON_REQUEST)}")
        return
    settings = invocation.settings(ctx)
    chosen = [name.lower() for name in names or ()]
    status = hardware_tests.start(settings, chosen, stdout=sys.stderr if as_json else None).wait()
    report = hardware_tests.last_report(settings.data_dir)
    if status not in (0, hardware_tests.SOME_FAILED) or report is None:
        raise Fault("The hardware tests did not run to their end", "see above, and run them again")
    if as_json:
        invocation.print_json({"checks": [asdict(check) for check in report.checks]})
    try:
        if junit:
            shutil.copyfile(hardware_tests.folder(settings.data_dir) / hardware_tests.JUNIT_FILE, junit)
    except OSError as error:
        raise UsageFault(f"Cannot write {junit} ({error.strerror})", "choose another place") from None
    raise typer.Exit(int(status != 0))


def test(pytest_arguments: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Run the linters and the tests of a checkout. With arguments, run just pytest with them."""
    if not (ROOT / "tests").is_dir() or not (ROOT / "egg").exists():
        raise UsageFault("The tests are not part of an installed package", "run ./egg test in a checkout")
    linters = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]
    failed = False
    for program, *arguments in [
        *([] if pytest_arguments else linters),
        ["pytest", *(pytest_arguments or SIDE_BY_SIDE)],
    ]:
        print(f"$ {' '.join([program, *arguments])}", flush=True)
        failed |= subprocess.run([_program(program), *arguments], cwd=ROOT, check=False).returncode != 0
    raise typer.Exit(int(failed))


def bench(
    names: Annotated[list[str] | None, typer.Argument(help=", ".join(BENCHMARKS + ONLY_WHEN_NAMED))] = None,
    shared: Annotated[Path, typer.Option(help="The folder with the rig and the recordings.")] = ROOT.parent
    / "shared",
    as_json: invocation.AsJson = False,
) -> None:
    """Measure speed and accuracy beside the peers. Run nothing else meanwhile."""
    chosen = _chosen(names or list(BENCHMARKS), BENCHMARKS + ONLY_WHEN_NAMED)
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
