"""Text embeddings: MiniLM, quantized, on ONNX Runtime."""

from __future__ import annotations

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator, Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from config.faults import Fault

from . import weights

MODEL = "minilm"
MOST_TOKENS = 256  # what the model was trained for; the word index covers the rest of a longer text
CACHED_WORDS = 4096


class MiniLM:
    description = "MiniLM-L6, quantized"

    def __init__(self) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        folder = weights.folder(MODEL)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the caller's thread does the work, so there is no pool to spin
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._session = onnxruntime.InferenceSession(
                str(folder / "onnx" / "model_quantized.onnx"), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # neither library has an error class of its own
            raise Fault(
                f"The model {MODEL} could not be loaded ({type(error).__name__})",
                f"delete {folder} and run `egg-controller models pull {MODEL}`",
            ) from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)
        # A search embeds its rarest words singly, and each draft of a turn asks for the same ones.
        self._embed_word = functools.lru_cache(CACHED_WORDS)(self._embed_one)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit vector for each text. It blocks, and may be called from several threads at once."""
        return np.stack([(self._embed_word if text.isalpha() else self._embed_one)(text) for text in texts])

    def _embed_one(self, text: str) -> NDArray[np.float32]:
        """Alone, because the model scales its activations by batch: company would change a text's vector."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        pooled = self._session.run(None, feed)[0][0].mean(axis=0)
        return pooled / np.linalg.norm(pooled)

    async def watch(self, fresh: Callable[[], None]) -> None:
        """Nothing can break between requests."""
        while True:
            fresh()
            await asyncio.sleep(1)


@contextlib.asynccontextmanager
async def open_embedder() -> AsyncIterator[MiniLM]:
    yield await asyncio.to_thread(MiniLM)
