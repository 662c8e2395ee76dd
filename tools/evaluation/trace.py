"""The shape of a trace. Every key is optional."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import ConfigDict, Field, NonNegativeFloat

from .files import Open

MOST_BOUNDARIES = 100_000
_LARGEST = 10**15  # so that sums and rates stay finite
_Figure = Annotated[float, Field(ge=0, le=_LARGEST)]
_Count = Annotated[int, Field(ge=0, le=_LARGEST)]


class Boundaries(Open):
    expected: Sequence[float] = Field(default=(), max_length=MOST_BOUNDARIES)
    predicted: Sequence[float] = Field(default=(), max_length=MOST_BOUNDARIES)
    tolerance_seconds: NonNegativeFloat = 0.5
    static_event_count: _Count | None = None
    static_duration_seconds: float = Field(default=300, ge=1 / _LARGEST)


class Identity(Open):
    truth_id: str = ""
    predicted_id: str = ""
    confirmed: bool = False


class Hit(Open):
    owner_id: str = ""
    provenance: Any = None


class Retrieval(Open):
    relevant_ids: Sequence[str] = ()
    hits: Sequence[Hit] = ()
    latency_ms: NonNegativeFloat | None = None


class Interaction(Open):
    directed: bool = False
    spoken: bool = False
    response: str = ""
    correction_required: bool = False
    correction_retained: bool = False


class LearnedObject(Open):
    expected_label: str = ""
    recalled_label: str = ""
    mask_checksum: str = ""


class Recognition(Open):
    accepted: bool = False
    vad: bool = False
    rms: float | str | None = Field(None, union_mode="left_to_right")  # text counts against its grounding
    echo: bool = False
    evidence_id: str = ""


class Runtime(Open):
    camera_fps: _Figure | None = None
    asr_delay_ms: float | None = Field(None, ge=-_LARGEST, le=_LARGEST)
    gpu_memory_mb: NonNegativeFloat | None = None
    ram_mb: NonNegativeFloat | None = None
    db_bytes: _Count | None = None
    media_bytes: _Count | None = None


class Thresholds(Open):
    model_config = ConfigDict(extra="forbid")  # an unknown one would seem to be a gate that had passed

    boundary_f1: float = 0.8
    static_events_per_minute: float = 1
    false_merge_rate: float = 0
    provenance_coverage: float = 1
    answer_support_rate: float = 0.8
    unsolicited_speech_rate: float = 0
    correction_retention: float = 1
    object_recall_accuracy: float = 0.8
    object_provenance: float = 1
    asr_grounding: float = 1


class Trace(Open):
    event_boundaries: Boundaries = Boundaries()
    identity: Sequence[Identity] = ()
    retrieval: Sequence[Retrieval] = ()
    interactions: Sequence[Interaction] = ()
    object_learning: Sequence[LearnedObject] = ()
    asr: Sequence[Recognition] = ()
    runtime: Sequence[Runtime] = ()
    thresholds: Thresholds = Thresholds()
