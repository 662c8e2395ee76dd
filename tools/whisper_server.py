"""The built-in recogniser as a service of its own, so that a long generation can never block hearing."""

from __future__ import annotations

import asyncio
import contextlib
import io
import signal
import socket
import sys
import wave
from collections.abc import AsyncIterator
from dataclasses import asdict
from datetime import datetime, timezone
from typing import Any

import numpy as np
import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from config.faults import Fault
from config.settings import AsrSettings, Settings
from models import weights
from models.admission import Hearing, agreement, weakness
from models.builtin.local import BuiltinRecogniser
from models.roles import HEARING_RATE

HOST = "127.0.0.1"
MOST_BYTES = 16 << 20
REOPEN_SECONDS = 5
_BACKEND = "egg-dual-whisper"


class WhisperService:
    def __init__(self, settings: AsrSettings) -> None:
        # Settings that point the controller at this server name one of its modes, not a model.
        is_ours = settings.backend in ("auto", "builtin")
        self._settings = settings if is_ours else AsrSettings(language=settings.language)
        self.models = weights.recogniser_models(self._settings)
        self._engines = [name.removeprefix("whisper-") for name in self.models]
        self._modes = ["dual", *self._engines]
        self._mode = "dual"
        self._recogniser: BuiltinRecogniser | None = None
        self._device: str | None = None
        self._loaded_at: str | None = None
        self._last_error: str | None = None

    def app(self) -> Starlette:
        routes = [
            Route("/health", self._health),
            Route("/v1/voice/state", self._voice_state),
            Route("/v1/voice/asr-models", self._catalogue),
            Route("/v1/voice/asr-models/switch", self._switch, methods=["POST"]),
            Route("/v1/voice/transcribe", self._transcribe, methods=["POST"]),
        ]
        errors: dict[Any, Any] = dict.fromkeys((404, 405), lambda *_: _error(404, "not_found"))
        errors[ClientDisconnect] = lambda *_: _error(400, "invalid_audio_size")
        return Starlette(routes=routes, exception_handlers=errors, lifespan=self._lifespan)

    @contextlib.asynccontextmanager
    async def _lifespan(self, _: Starlette) -> AsyncIterator[None]:
        keeper = asyncio.create_task(self._keep_loaded())
        yield
        keeper.cancel()
        await asyncio.wait([keeper])

    async def _keep_loaded(self) -> None:
        while True:
            try:
                async with BuiltinRecogniser(self._settings) as recogniser:
                    self._device = await recogniser.worker.call("device")
                    self._loaded_at = datetime.now(timezone.utc).isoformat()
                    self._recogniser, self._last_error = recogniser, None
                    await recogniser.watch(lambda: None)
            except Fault as fault:
                if str(fault) != self._last_error:
                    print(fault, file=sys.stderr)
                self._recogniser, self._last_error = None, str(fault)
            await asyncio.sleep(REOPEN_SECONDS)

    def _state(self) -> dict[str, Any]:
        return {
            "asrEngineId": "whisper",
            "asrModelId": self._mode,
            "asrBackend": _BACKEND,
            "asrPhase": "listening" if self._recogniser else "loading",
            "asrReady": self._recogniser is not None,
            "device": self._device,
            "loadedAt": self._loaded_at,
            "lastError": self._last_error,
        }

    async def _health(self, _: Request) -> JSONResponse:
        return JSONResponse(self._state(), 200 if self._recogniser else 503)

    async def _voice_state(self, _: Request) -> JSONResponse:
        return JSONResponse(self._state())

    async def _catalogue(self, _: Request) -> JSONResponse:
        is_ready = self._recogniser is not None
        readiness = {"weightsReady": is_ready, "device": self._device, "lastError": self._last_error}
        models = [
            {
                "id": mode,
                "label": f"Whisper {mode}",
                "selected": mode == self._mode,
                "isActive": is_ready and mode == self._mode,
                "readiness": {**readiness, "active": is_ready and mode == self._mode},
            }
            for mode in self._modes
        ]
        return JSONResponse({"current": self._mode, "engines": self._engines, "models": models})

    async def _switch(self, request: Request) -> JSONResponse:
        if refusal := _refusal(request):
            return refusal
        try:
            self._mode = self._modes[self._modes.index((await request.json())["modelId"])]
        except (ValueError, LookupError, TypeError):
            return _error(400, "unknown_model")
        return JSONResponse(self._state())

    async def _transcribe(self, request: Request) -> JSONResponse:
        if refusal := _refusal(request):
            return refusal
        try:
            with wave.open(io.BytesIO(await request.body())) as wav:
                if (wav.getnchannels(), wav.getsampwidth(), wav.getframerate()) != (1, 2, HEARING_RATE):
                    return _error(400, "audio must be mono, 16-bit and 16000 Hz")
                pcm = wav.readframes(wav.getnframes())
        except (wave.Error, EOFError, RuntimeError):
            return _error(503, "transcribe_unavailable", message="the body is not a WAV file")
        if self._recogniser is None:
            return _error(503, "transcribe_unavailable", message=self._last_error or "still loading")
        samples = (np.frombuffer(pcm, "<i2", len(pcm) // 2) / 32768).astype(np.float32)
        language, verify = request.query_params.get("language", "auto"), self._mode != self._engines[0]
        hearing = asyncio.create_task(self._recogniser.hear(samples, language, verify))
        # With the body read, all that can still arrive is the client hanging up.
        hang_up = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([hearing, hang_up], return_when=asyncio.FIRST_COMPLETED)
            if not hearing.done():
                raise ClientDisconnect
            return JSONResponse(self._reply(hearing.result(), len(samples) / HEARING_RATE))
        except Fault as fault:
            return _error(503, "transcribe_unavailable", message=str(fault))
        finally:
            hearing.cancel()
            hang_up.cancel()

    def _reply(self, hearing: Hearing, seconds: float) -> dict[str, Any]:
        verdict, decodes = hearing.verdict, hearing.decodes
        reply = {
            "text": verdict.text,
            "duration": seconds,
            "language": verdict.language,
            "rejection_reason": verdict.rejection,
            "backend": _BACKEND,
            "segments": [asdict(segment) for segment in verdict.segments],
            "engines": {
                engine: {"accepted": weakness(decode) is None}
                for engine, decode in zip(self._engines, decodes, strict=False)
            },
        }
        if self._mode == "dual" and len(decodes) == 2:
            reply["agreement"] = agreement(*decodes)
        return reply


def _error(status: int, error: str, **more: str) -> JSONResponse:
    return JSONResponse({"error": error, **more}, status)


def _refusal(request: Request) -> JSONResponse | None:
    if "origin" in request.headers:  # the service has no key, and only web pages send this
        return _error(403, "forbidden_origin")
    if not 0 < int(request.headers.get("content-length", 0)) <= MOST_BYTES:
        return _error(400, "invalid_audio_size")
    return None


def serve(settings: Settings, port: int) -> None:
    """Runs until interrupted. Port 0 picks a free one."""
    service = WhisperService(settings.asr)
    for name in service.models:
        weights.folder(name)
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise Fault(
            f"Port {port} cannot be used", "stop what holds it, or choose another with --port"
        ) from error
    with listener, contextlib.suppress(KeyboardInterrupt):
        print(f"Serving Whisper at http://{HOST}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # uvicorn raises it again once it is done
        config = uvicorn.Config(service.app(), log_level="error", timeout_graceful_shutdown=1)
        uvicorn.Server(config).run([listener])
