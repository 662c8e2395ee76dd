"""Explaining a decision, and sampling and scoring behaviour."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from .. import invocation, progress


def why(
    ctx: typer.Context,
    turn_id: Annotated[str | None, typer.Argument(help="As `ask --json` and the Voice page give it.")] = None,
    as_json: invocation.AsJson = False,
) -> None:
    """Explain a turn, or the latest decision to speak or stay quiet."""
    with progress.working("Looking it up"):
        from .. import explaining

        explanation = explaining.fetch(invocation.settings(ctx), turn_id)
    if as_json:
        invocation.print_json(explanation.model_dump(mode="json"))
    else:
        explaining.show(explanation)


def trace(
    ctx: typer.Context,
    seconds: Annotated[float, typer.Option(help="How long to sample for, up to a day.")],
    url: Annotated[
        str | None,
        typer.Option(help="A panel's address or sign-in link; else the one on the data directory."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write the trace to this file too.")] = None,
    as_json: invocation.AsJson = False,
) -> None:
    """Sample a running controller's states, rates, memory and disk."""
    from ..evaluation import files, sampling

    if out:
        files.check_writable(out)
    with progress.working("Sampling"):
        sampled = sampling.sample(invocation.settings(ctx), url, seconds, aloud=not as_json)
    if out:
        files.write(out, sampled)
    if as_json:
        invocation.print_json(sampled)


def evaluate(
    trace: Annotated[Path, typer.Option(help="A JSON file of labelled outcomes.")],
    as_json: invocation.AsJson = False,
) -> None:
    """Score a trace. A section with no data is not measured, and neither passes nor fails."""
    with progress.working("Scoring"):
        from ..evaluation import files, scoring
        from ..evaluation.trace import Trace

        report = scoring.score(files.read(trace, Trace))
    if as_json:
        invocation.print_json(report)
    else:
        print("\n".join(scoring.lines(report)))
    raise typer.Exit(int(report["status"] == "fail"))
