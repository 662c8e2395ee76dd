"""Text embeddings: MiniLM, quantized, on ONNX Runtime."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from config.faults import Fault

from . import weights

MODEL = "minilm"
MOST_TOKENS = 256  # what the model was trained for; the word index covers the rest of a longer text


class MiniLM:
    description = "MiniLM-L6, quantized"

    def __init__(self) -> None:
        from tokenizers import Tokenizer

        from .builtin.onnx_session import open_session

        folder = weights.folder(MODEL)
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            # The caller's thread does the work, so there is no pool to spin.
            self._session = open_session(folder / "onnx" / "model_quantized.onnx", threads=1)
        except Exception as error:  # neither library has an error class of its own
            raise Fault(
                f"The model {MODEL} could not be loaded ({type(error).__name__})",
                f"delete {folder} and run `egg-controller models pull {MODEL}`",
            ) from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One at a time, because the model scales its activations by batch: company changes a vector."""
        return np.concatenate([self._embed_batch([text]) for text in texts])

    def embed_words(self, words: Sequence[str]) -> NDArray[np.float32]:
        return self._embed_batch(words)

    def _embed_batch(self, texts: Sequence[str]) -> NDArray[np.float32]:
        encoded = [self._tokenizer.encode(text) for text in texts]
        for encoding in encoded:
            encoding.pad(max(map(len, encoded)))
        ids = np.array([encoding.ids for encoding in encoded], np.int64)
        mask = np.array([encoding.attention_mask for encoding in encoded], np.int64)
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        pooled = self._session.run(None, feed)[0].sum(axis=1, where=mask[..., None] > 0)
        return pooled / np.linalg.norm(pooled, axis=1, keepdims=True)

    async def watch(self, fresh: Callable[[], None]) -> None:
        """Nothing can break between requests."""
        while True:
            fresh()
            await asyncio.sleep(1)


@contextlib.asynccontextmanager
async def open_embedder() -> AsyncIterator[MiniLM]:
    yield await asyncio.to_thread(MiniLM)
