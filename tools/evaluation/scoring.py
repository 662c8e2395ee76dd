"""A trace's metrics and gates. A metric with no data is `None`, and its gate neither passes nor fails."""

from __future__ import annotations

import bisect
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from . import trace as shapes

NOT_MEASURED = "not measured"
_ROUNDING_SECONDS = 1e-9

Metrics = dict[str, float | None]


class Gate(NamedTuple):
    section: str
    metric: str
    holds: Callable[[float, float], bool] = operator.ge


GATES = {
    "boundary_f1": Gate("event_boundaries", "f1"),
    "static_events_per_minute": Gate("event_boundaries", "static_scene_events_per_minute", operator.le),
    "false_merge_rate": Gate("identity", "false_merge_rate", operator.le),
    "provenance_coverage": Gate("retrieval", "provenance_coverage"),
    "answer_support_rate": Gate("retrieval", "answer_support_rate"),
    "unsolicited_speech_rate": Gate("interaction", "unsolicited_speech_rate", operator.le),
    "correction_retention": Gate("interaction", "correction_retention"),
    "object_recall_accuracy": Gate("object_learning", "user_label_recall_accuracy"),
    "object_provenance": Gate("object_learning", "segmentation_provenance_coverage"),
    "asr_grounding": Gate("asr", "accepted_grounding_coverage"),
}


def score(trace: shapes.Trace) -> dict[str, Any]:
    sections = {
        "event_boundaries": _boundaries(trace.event_boundaries),
        "identity": _identity(trace.identity),
        "retrieval": _retrieval(trace.retrieval),
        "interaction": _interaction(trace.interactions),
        "object_learning": _objects(trace.object_learning),
        "asr": _recognition(trace.asr),
        "runtime": _runtime(trace.runtime),
    }
    thresholds = trace.thresholds.model_dump()
    gates = {
        name: gate.holds(round(value, 9), thresholds[name])  # one miss in 100,000 must not round to a pass
        for name, gate in GATES.items()
        if (value := sections[gate.section][gate.metric]) is not None
    }
    return {
        "status": ("pass" if all(gates.values()) else "fail") if gates else NOT_MEASURED,
        **{name: _reported(metrics) for name, metrics in sections.items()},
        "gates": gates,
        "not_measured": [name for name in GATES if name not in gates],
        "thresholds": thresholds,
    }


def _reported(metrics: Metrics) -> dict[str, Any]:
    status = NOT_MEASURED if all(value is None for value in metrics.values()) else "measured"
    return {"status": status} | {name: value and round(value, 4) for name, value in metrics.items()}


def _rate(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _share(rows: Iterable[object]) -> float | None:
    truths = list(map(bool, rows))
    return _rate(sum(truths), len(truths))


def _boundaries(given: shapes.Boundaries) -> Metrics:
    unused, static = sorted(given.expected), given.static_event_count
    for predicted in given.predicted:
        after = bisect.bisect_left(unused, predicted)
        beside = [(abs(unused[at] - predicted), at) for at in (after - 1, after) if 0 <= at < len(unused)]
        if beside and min(beside)[0] <= given.tolerance_seconds + _ROUNDING_SECONDS:
            del unused[min(beside)[1]]
    matched = len(given.expected) - len(unused)
    return {
        "precision": _rate(matched, len(given.predicted)),
        "recall": _rate(matched, len(given.expected)),
        "f1": _rate(2 * matched, len(given.predicted) + len(given.expected)),
        "static_scene_events_per_minute": static and 60 * static / given.static_duration_seconds,
    }


def _identity(rows: Sequence[shapes.Identity]) -> Metrics:
    pairs = {(_folded(row.truth_id), row.predicted_id) for row in rows if row.truth_id and row.predicted_id}
    true, predicted = len({pair[0] for pair in pairs}), len({pair[1] for pair in pairs})
    return {
        "false_merge_rate": _rate(len(pairs) - predicted, predicted),
        "false_split_rate": _rate(len(pairs) - true, true),
        "confirmed_profile_recall": _share(row.predicted_id for row in rows if row.confirmed),
    }


def _retrieval(rows: Sequence[shapes.Retrieval]) -> Metrics:
    delays = sorted(row.latency_ms for row in rows if row.latency_ms is not None)
    found = [{hit.owner_id for hit in row.hits} for row in rows]
    return {
        "provenance_coverage": _share(hit.provenance for row in rows for hit in row.hits),
        "answer_support_rate": _share(
            wanted in ids for row, ids in zip(rows, found, strict=True) for wanted in set(row.relevant_ids)
        ),
        "p50_latency_ms": delays[round((len(delays) - 1) * 0.5)] if delays else None,
        "p95_latency_ms": delays[round((len(delays) - 1) * 0.95)] if delays else None,
    }


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _interaction(rows: Sequence[shapes.Interaction]) -> Metrics:
    spoken = (re.sub(r"[^\w\s]", "", _folded(row.response)).split() for row in rows if row.spoken)
    replies = [tuple(words) for words in spoken if words]
    return {
        "unsolicited_speech_rate": _share(row.spoken and not row.directed for row in rows),
        "duplicate_reply_rate": _rate(len(replies) - len(set(replies)), len(replies)),
        "undirected_speech_suppression": _share(not row.spoken for row in rows if not row.directed),
        "correction_retention": _share(row.correction_retained for row in rows if row.correction_required),
    }


def _objects(rows: Sequence[shapes.LearnedObject]) -> Metrics:
    return {
        "user_label_recall_accuracy": _share(
            _folded(row.expected_label) == _folded(row.recalled_label) for row in rows if row.expected_label
        ),
        "segmentation_provenance_coverage": _share(row.mask_checksum for row in rows),
    }


def _recognition(rows: Sequence[shapes.Recognition]) -> Metrics:
    return {
        "accepted_grounding_coverage": _share(
            row.vad and isinstance(row.rms, float) and row.evidence_id for row in rows if row.accepted
        ),
        "silent_echo_rejection_rate": _share(not row.vad or row.echo for row in rows if not row.accepted),
    }


def _runtime(rows: Sequence[shapes.Runtime]) -> Metrics:
    def over(key: str, summary: Callable[[list[float]], float]) -> float | None:
        values = [value for row in rows if (value := getattr(row, key)) is not None]
        return summary(values) if values else None

    def growth(values: list[float]) -> float:
        return max(values) - min(values)

    return {
        "average_camera_fps": over("camera_fps", fmean),
        "average_asr_delay_ms": over("asr_delay_ms", fmean),
        "peak_gpu_memory_mb": over("gpu_memory_mb", max),
        "peak_ram_mb": over("ram_mb", max),
        "db_growth_bytes": over("db_bytes", growth),
        "media_growth_bytes": over("media_bytes", growth),
    }


def lines(report: dict[str, Any]) -> Iterator[str]:
    """The report, for a person."""
    for section, metrics in report.items():
        if isinstance(metrics, dict) and (status := metrics.get("status")):
            yield f"{section}: {status}"
            if status != NOT_MEASURED:
                yield from (_line(report, section, metric) for metric in metrics if metric != "status")
    passed, gates = sum(report["gates"].values()), len(report["gates"])
    yield f"{report['status']}: {passed} of {gates} gates passed; {len(GATES) - gates} had no data"


def _line(report: dict[str, Any], section: str, metric: str) -> str:
    value = report[section][metric]
    line = f"  {metric:<34}{NOT_MEASURED if value is None else f'{value:.10g}':>13}"
    for name, passed in report["gates"].items():
        if GATES[name][:2] == (section, metric):
            bound = "at least" if GATES[name].holds is operator.ge else "at most"
            line += f"  {'pass' if passed else 'FAIL'} ({bound} {report['thresholds'][name]:g})"
    return line
