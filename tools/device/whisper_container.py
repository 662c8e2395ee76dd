"""The Whisper service as it runs inside the Jetson's container: OpenAI's Whisper on CUDA.

The image cannot be added to, so this needs only what it holds, and Egg's rules of admission.
"""

from __future__ import annotations

import argparse
import contextlib
import io
import json
import threading
import wave
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

import numpy as np

from models.admission import Decode, Segment, verified, weakness
from models.roles import HEARING_RATE, Samples

GATE, VERIFIER = "tiny.en", "base.en"
MODES = ("dual", GATE, VERIFIER)
MOST_BYTES = 16 << 20

Answer = tuple[int, dict[str, Any]]


class Service:
    def __init__(self) -> None:
        self._models: dict[str, Any] = {}
        self._mode = "dual"
        self._one_decode = threading.Lock()

    def load(self, cache: str) -> None:
        import whisper

        models = {name: whisper.load_model(name, "cuda", download_root=cache) for name in (GATE, VERIFIER)}
        for model in models.values():  # the first decode takes seconds
            _decode(model, np.zeros(HEARING_RATE, np.float32))
        self._models = models

    def answer(self, route: str, body: bytes, language: str) -> Answer:
        if route == "GET /health":
            return 200 if self._models else 503, self._state()
        if route == "GET /v1/voice/state":
            return 200, self._state()
        if route == "GET /v1/voice/asr-models":
            return 200, {"current": self._mode, "models": [{"id": mode} for mode in MODES]}
        if route == "POST /v1/voice/asr-models/switch":
            with contextlib.suppress(ValueError, LookupError, TypeError):
                self._mode = MODES[MODES.index(json.loads(body)["modelId"])]
                return 200, self._state()
            return 400, {"error": "unknown_model"}
        if route == "POST /v1/voice/transcribe":
            return self._transcribe(body) if language in ("en", "auto") else (400, {"error": "english_only"})
        return 404, {"error": "not_found"}

    def _state(self) -> dict[str, Any]:
        return {"asrReady": bool(self._models), "asrModelId": self._mode, "device": "cuda", "lastError": None}

    def _transcribe(self, body: bytes) -> Answer:
        if not self._models:
            return 503, {"error": "transcribe_unavailable"}
        try:
            with wave.open(io.BytesIO(body)) as wav:
                if wav.getparams()[:3] != (1, 2, HEARING_RATE):
                    return 400, {"error": "not_mono_16_bit_16000_hz"}
                pcm = wav.readframes(wav.getnframes())
        except (wave.Error, EOFError, RuntimeError):
            return 400, {"error": "not_a_wav_file"}
        with self._one_decode:
            heard = self._hear((np.frombuffer(pcm, "<i2", len(pcm) // 2) / 32768).astype(np.float32))
        segments = [asdict(segment) for segment in heard.segments]
        return 200, {"text": heard.text, "segments": segments, "rejection_reason": heard.rejection}

    def _hear(self, samples: Samples) -> Decode:
        admitted = _decode(self._models[GATE], samples)
        if reason := weakness(admitted):
            return admitted.rejected(reason)
        return (
            admitted if self._mode == GATE else verified(admitted, _decode(self._models[VERIFIER], samples))
        )


def _decode(model: Any, samples: Samples) -> Decode:
    result = model.transcribe(samples, language="en", temperature=0, condition_on_previous_text=False)
    segments = tuple(
        Segment(each["text"], each["avg_logprob"], each["no_speech_prob"], each["compression_ratio"])
        for each in result["segments"]
    )
    return Decode(result["text"].strip(), segments)


def _handler(service: Service) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        timeout = 30

        def do_GET(self) -> None:
            status, content = self._answer()
            body = json.dumps(content).encode()
            with contextlib.suppress(ConnectionError):  # a draft that was thrown away
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        do_POST = do_GET

        def _answer(self) -> Answer:
            size, address = self.headers.get("Content-Length", "0"), urlsplit(self.path)
            if not size.isdecimal() or int(size) > MOST_BYTES:
                return 400, {"error": "invalid_audio_size"}
            body = self.rfile.read(int(size))
            if "Origin" in self.headers:  # the service has no key, and only web pages send this
                return 403, {"error": "forbidden_origin"}
            [language, *_] = parse_qs(address.query).get("language", ["auto"])
            return service.answer(f"{self.command} {address.path}", body, language)

        def log_message(self, *_: Any) -> None:
            """A line for each probe would fill the journal."""

    return Handler


def main() -> None:
    """A failed load ends the process, so that systemd tries again."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--fetch", action="store_true", help="load the models, and exit")
    parser.add_argument("--port", type=int, default=11436)
    parser.add_argument("--cache", default="/cache")
    options, service = parser.parse_args(), Service()
    if options.fetch:
        service.load(options.cache)
        return
    server = ThreadingHTTPServer(("127.0.0.1", options.port), _handler(service))
    answering = threading.Thread(target=server.serve_forever, daemon=True)
    answering.start()
    service.load(options.cache)
    print(f"Serving Whisper at http://127.0.0.1:{server.server_port}", flush=True)
    answering.join()


if __name__ == "__main__":
    main()
