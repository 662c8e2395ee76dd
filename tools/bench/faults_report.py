"""The hour's figures."""

from __future__ import annotations

import statistics
import sys
from collections import defaultdict
from typing import Any

from .faults_household import Household
from .faults_rounds import CLEARING_SECONDS, Rounds
from .faults_watch import Incident, Watch
from .report import print_table


def report(rounds: Rounds, watch: Watch, household: Household, losses: list[str]) -> dict[str, Any]:
    by_kind = defaultdict(list)
    for incident in watch.incidents:
        by_kind[incident.mishap.kind].append(incident)
    kinds = {kind: _figures(incidents) for kind, incidents in by_kind.items()}
    columns = ["Kind", "Times", "Noticed", "Worst to notice", "Cleared", "Median", "Worst"]
    print_table("Recovery, in seconds", columns, ([kind, *each.values()] for kind, each in kinds.items()))

    promised = len(household.replies + household.reminders)
    counts = {
        "Questions answered while their parts were healthy": rounds.answers,
        f"Faults that cleared by themselves within {CLEARING_SECONDS} s": list(
            map(_cleared, watch.incidents)
        ),
        "Rounds after which the panel was live": rounds.panel_looks,
    }
    troubles = {
        "lost": losses,
        "other_errors": rounds.errors + household.page_errors,
        "not_cleared": [incident.mishap.title for incident in watch.incidents if not _cleared(incident)],
        "failed_unprovoked": list(watch.unprovoked.elements()),
        "never_worked_so_left_out": rounds.left_out,
    }
    rows: list[list[object]] = [
        ["The controller never exited", f"{rounds.seconds / 60:.1f} min", not rounds.exited],
        *([title, f"{sum(met)} of {len(met)}", bool(met) and all(met)] for title, met in counts.items()),
        ["Acknowledged turns and reminders lost", f"{len(losses)} of {promised}", not losses],
        ["Other errors", len(troubles["other_errors"]), not troubles["other_errors"]],
    ]
    silence = round(watch.longest_silence, 1)
    print_table(
        "Faults", ["Figure", "Measured", "Met"], [*rows, ["Longest without /health", f"{silence} s", ""]]
    )
    for name, which in troubles.items():
        if which:
            print(f"{name.replace('_', ' ').capitalize()}: {'; '.join(which)}", file=sys.stderr)
    checks = {str(title): {"measured": measured, "met": met} for title, measured, met in rows}
    return {"checks": checks, "kinds": kinds, "longest_without_health_s": silence, **troubles}


def _cleared(incident: Incident) -> bool:
    return incident.recovery_seconds is not None and incident.recovery_seconds <= CLEARING_SECONDS


def _figures(incidents: list[Incident]) -> dict[str, float | None]:
    noticing = [round(each.noticed - each.struck, 1) for each in incidents if each.noticed]
    recoveries = [round(seconds, 1) for each in incidents if (seconds := each.recovery_seconds) is not None]
    return {
        "times": len(incidents),
        "noticed": len(noticing),
        "worst_to_notice_s": max(noticing, default=None),
        "cleared": sum(map(_cleared, incidents)),
        "median_s": round(statistics.median(recoveries), 1) if recoveries else None,
        "worst_s": max(recoveries, default=None),
    }
