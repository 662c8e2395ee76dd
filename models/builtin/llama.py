"""Runs the graph from `llama_export`, and never reads again the start that two prompts share."""

from __future__ import annotations

import contextlib
import copy
import hashlib
import math
import mmap
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnxruntime import OrtValue

from .onnx_session import cancellable_run, open_session

# A cancelled prompt keeps its finished chunks for the next draft. Smaller ones would be slower to read.
CHUNK_TOKENS = 96


class Llama:
    def __init__(self, folder: Path, capacity: int) -> None:
        self.tokens_read = 0
        self.capacity = capacity
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self._session = open_session(folder / "model.onnx")
        self._weights = (folder.absolute(), (folder / "model.onnx").stat().st_mtime_ns)
        self._new_cache()

    def _new_cache(self) -> None:
        self._cached: list[int] = []
        self._binding = self._session.io_binding()
        self._binding.bind_output("logits")
        self._caches: list[NDArray[np.float32]] = []
        for past in self._session.get_inputs():
            if past.name.startswith("past."):
                _, heads, _, head_size = past.shape
                self._caches.append(_lazy_zeros(1, heads, self.capacity, head_size))
                cache = OrtValue.ortvalue_from_numpy(self._caches[-1])
                self._binding.bind_ortvalue_input(past.name, cache)
                self._binding.bind_ortvalue_output(past.name.replace("past", "present"), cache)

    def twin(self) -> Llama:
        """The same weights with an empty cache of its own, whose memory goes when it does."""
        twin = copy.copy(self)
        twin._new_cache()
        return twin

    def start_from(self, tokens: list[int], shelf: Path) -> Iterator[str]:
        """Reading a long text takes seconds, so its cache is kept on disk. Never give it private words."""
        if self._cached[: len(tokens)] == tokens:
            return
        file = shelf / hashlib.sha256(repr((self._weights, tokens)).encode()).hexdigest()
        if file.exists():
            for cache, kept in zip(self._caches, np.load(file, mmap_mode="r"), strict=True):
                cache[:, :, : len(tokens)] = kept
            self._cached = list(tokens)
            return
        yield from self.approach(tokens)
        self.logits_after(tokens)
        shutil.rmtree(shelf, ignore_errors=True)
        with contextlib.suppress(OSError):  # with no room, it is only read again next time
            shelf.mkdir(parents=True)
            with tempfile.TemporaryDirectory(dir=shelf) as scratch, Path(scratch, "new").open("wb") as new:
                np.save(new, np.array([cache[:, :, : len(tokens)] for cache in self._caches], np.float16))
                new.flush()
                os.fsync(new.fileno())
                Path(new.name).replace(file)

    def approach(self, tokens: Sequence[int]) -> Iterator[str]:
        """Read all but the last chunk, with a sign of life after each, so a long prompt is not a hang."""
        for end in range(self._shared_with(tokens) + CHUNK_TOKENS, len(tokens), CHUNK_TOKENS):
            self.logits_after(tokens[:end])
            yield ""

    def logits_after(self, tokens: Sequence[int]) -> NDArray[np.float32]:
        shared = self._shared_with(tokens)
        del self._cached[shared:]
        unread = tokens[shared:]
        for chunk in np.array_split(np.array(unread), math.ceil(len(unread) / CHUNK_TOKENS)):
            self._read(chunk.tolist())
        return self._binding.get_outputs()[0].numpy().ravel().copy()

    def _shared_with(self, tokens: Sequence[int]) -> int:
        """Never the last token, whose reading gives the logits."""
        shared = 0
        for cached, token in zip(self._cached, tokens[:-1], strict=False):
            if cached != token:
                break
            shared += 1
        return shared

    def _read(self, tokens: list[int]) -> None:
        length = len(self._cached) + len(tokens)
        inputs = {
            "embeddings": self._embeddings[tokens].astype(np.float32)[None],
            "last_position": np.array([length - 1], np.int32),
            "length": np.array(length, np.int32),
        }
        for name, value in inputs.items():
            self._binding.bind_cpu_input(name, value)
        with cancellable_run() as options:
            self._session.run_with_iobinding(self._binding, options)
        self._cached += tokens
        self.tokens_read += len(tokens)


def _lazy_zeros(*shape: int) -> NDArray[np.float32]:
    """Takes memory only as it is written. NumPy asks for huge pages, which would take it all at once."""
    pages = mmap.mmap(-1, math.prod(shape) * 4, mmap.MAP_PRIVATE)
    return np.frombuffer(pages, np.float32).reshape(shape)
