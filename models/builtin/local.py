"""The built-in backends as the controller sees them. Their engines are imported only in the child."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncGenerator, Sequence
from typing import Any

from config.settings import AsrSettings, ChatSettings, ServiceSettings, SoundsSettings, TtsSettings

from .. import manifest, weights
from ..admission import AdmittingRecogniser, Decode, Hearing
from ..in_worker import InWorker
from ..prompted_tools import as_notes, parse_call
from ..roles import Case, ChatRequest, Samples, SoundLabel, Speech, ToolCall
from ..worker import Worker


class _Hosted(InWorker):
    kind = "Built-in"
    role: str
    engine: str
    niceness = 0

    def __init__(self, settings: ServiceSettings, models: Sequence[str], *options: Any) -> None:
        self._models, self._options, self._timeout_seconds = models, options, settings.timeout_seconds
        self.description = f"{self.kind} {' then '.join(models)}"

    @staticmethod
    def is_installed() -> bool:
        return True

    def _new_worker(self) -> Worker:
        return Worker(
            f"{__package__}.{self.engine}",
            *self._options,
            *map(weights.folder, self._models),
            niceness=self.niceness,
            timeout_seconds=self._timeout_seconds,
        )

    async def choices(self) -> Sequence[str]:
        """Those that are downloaded, since choosing another would only give a fault."""
        return list(dict.fromkeys(filter(weights.is_present, [*manifest.names(self.role), *self._models])))


class BuiltinRecogniser(_Hosted, AdmittingRecogniser):
    role, engine = "asr", "whisper_engine:DualWhisper"

    def __init__(self, settings: AsrSettings) -> None:
        super().__init__(settings, weights.recogniser_models(settings), settings.language)
        self.language = settings.language

    async def hear(self, samples: Samples, language: str, verify: bool = True) -> Hearing:
        return await self.worker.call("hear", samples, language, verify)

    async def _decode(self, samples: Samples) -> Decode:
        return (await self.hear(samples, self.language)).verdict


class BuiltinChat(_Hosted):
    role, engine = "chat", "chat_engine:Chat"
    reads_ahead = True

    def __init__(self, settings: ChatSettings) -> None:
        super().__init__(settings, [weights.chat_model(settings)], settings.context_tokens)

    async def stream(self, request: ChatRequest) -> AsyncGenerator[str | ToolCall, None]:
        if request.case and request.tools:
            text = await self.call_for(request.case, [tool.name for tool in request.tools])
            if call := parse_call(text, request.tools):
                yield call
                return
        async with contextlib.aclosing(self.worker.stream("reply", as_notes(request))) as pieces:
            async for piece in pieces:
                if piece:
                    yield piece

    async def call_for(self, case: Case, offered: Sequence[str]) -> str:
        async with contextlib.aclosing(self.worker.stream("study", case.examples)) as progress:
            async for _ in progress:
                pass
        return await self.worker.call("call_for", case, offered)


class BuiltinSynthesiser(_Hosted):
    role, engine = "tts", "piper_engine:Piper"

    def __init__(self, settings: TtsSettings) -> None:
        super().__init__(settings, [weights.voice_model(settings)])

    async def synthesise(self, text: str) -> Speech:
        return await self.worker.call("speak", text)


class BuiltinSoundClassifier(_Hosted):
    role, engine, niceness = "sounds", "audioset_engine:AudioSet", 5

    def __init__(self, settings: SoundsSettings) -> None:
        super().__init__(settings, [weights.sound_model(settings)], settings.minimum_confidence)

    @staticmethod
    def is_installed() -> bool:
        return False  # it takes seconds of CPU for each sound, so it runs only when named

    async def classify(self, samples: Samples) -> Sequence[SoundLabel]:
        return await self.worker.call("classify", samples)
