"""ONNX Runtime, set up to leave the cores alone between calls and to stop the moment a call is cancelled."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

import onnxruntime

from ..hosting import THREADS, interruptible


def open_session(network: Path, threads: int = THREADS) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])


@contextlib.contextmanager
def cancellable_run() -> Iterator[onnxruntime.RunOptions]:
    options = onnxruntime.RunOptions()
    with interruptible(lambda: setattr(options, "terminate", True)):
        yield options
