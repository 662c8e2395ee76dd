"""Whether the configured chat model can use its tools."""

from __future__ import annotations

from typing import Annotated

import typer

from .. import invocation, progress


def capabilities(
    ctx: typer.Context,
    execute_tools: Annotated[
        bool, typer.Option("--execute-tools", help="Also run each tool that was rightly picked.")
    ] = False,
    as_json: invocation.AsJson = False,
) -> None:
    """Check that the chat model picks the right tool, or none."""
    with progress.working("Trying the chat model"):
        from ..asking import check_capabilities

        report = check_capabilities(invocation.settings(ctx), execute_tools)
    if as_json:
        invocation.print_json(report)
    else:
        print(report["model"])
        for trial in report["trials"]:
            chosen, expected = (trial[key] or "no tool" for key in ("chosen", "expected"))
            print(f"{'pass' if trial['passed'] else 'FAIL'}  {trial['request']}")
            print(f"      chose {chosen}" + (f", not {expected}" if chosen != expected else ""))
            if trial["execution"]:
                print(f"      {trial['execution']}: {trial['result'][:200]!r}")
    raise typer.Exit(int(not all(trial["passed"] for trial in report["trials"])))
