"""Scripted model servers. Each checks its requests against the real server's contract, and can misbehave."""

import asyncio
import contextlib
import io
import json
import wave
from pathlib import Path

import numpy as np
import soundfile
from aiohttp import web

KEY = "sk-very-secret"
SURE = {"avg_logprob": -0.2, "no_speech_prob": 0.02, "compression_ratio": 0.8}
TONE = (0.2 * np.sin(np.arange(16_000) / 5)).astype(np.float32)


def wav_seconds(data):
    with wave.open(io.BytesIO(data)) as wav:
        assert (wav.getnchannels(), wav.getsampwidth(), wav.getframerate()) == (1, 2, 16_000)
        return wav.getnframes() / 16_000


def stereo_wav():
    wav = io.BytesIO()
    soundfile.write(wav, np.stack([TONE, TONE], axis=1), 22_050, "PCM_16", format="WAV")
    return web.Response(body=wav.getvalue())


class Server:
    """`mishaps` befall the next requests for real work, in order."""

    backend = ""
    prefix = ""
    needs_key = True

    def __init__(self):
        self.mishaps, self.violations, self.seen, self.work = [], [], [], []
        self.peers = set()
        self.hanging, self.hung_up = asyncio.Event(), asyncio.Event()
        self.heard = {"text": " Hello there.", "segments": [{"text": " Hello there.", **SURE}]}
        self.words, self.calls = ["It ", "is ", "noon."], []
        self.ending = "stop"
        self.answers = {}  # "METHOD path" to (status, JSON), in place of the usual

    async def __aenter__(self):
        app = web.Application(client_max_size=16 << 20)
        app.router.add_route("*", "/{path:.*}", self._dispatch)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}{self.prefix}"
        return self

    async def __aexit__(self, *_):
        await self.stop()
        assert not self.violations

    async def stop(self):
        await self._runner.cleanup()

    def settings(self, kind, **more):
        return kind(**{"backend": self.backend, "url": self.url, "api_key_env": "TEST_KEY", **more})

    async def _dispatch(self, request):
        route = f"{request.method} {request.path}"
        self.seen.append(route)
        self.peers.add(request.transport.get_extra_info("peername"))
        if self.needs_key and request.headers.get("Authorization") != f"Bearer {KEY}":
            return web.json_response({"error": {"message": str(request.headers)}}, status=401)
        if route in self.answers:
            status, body = self.answers[route]
            return web.json_response(body, status=status)
        try:
            answer = self.routes()[route]
            answer = await answer(request) if callable(answer) else answer
        except (AssertionError, KeyError) as error:
            self.violations.append((route, error))
            return web.Response(status=400)
        return answer if isinstance(answer, web.StreamResponse) else web.json_response(answer)

    async def _worked(self, request, body, answer):
        """`answer` is a whole response, or the lines of a stream."""
        self.work.append(body)
        mishap = self.mishaps.pop(0) if self.mishaps else None
        if mishap in (400, 500):
            return web.json_response({"error": "some_code", "message": f"{KEY} {body}"}, status=mishap)
        if isinstance(mishap, web.Response):
            return mishap
        if mishap == "garbage":
            return web.Response(body=b"data: <\xff html>\n\n")
        if mishap == "wrong shape":
            return web.json_response([1, 2])
        if mishap == "drop":
            request.transport.abort()
            return web.Response()
        if mishap == "hang":
            await self._hang()
        if not isinstance(answer, list):
            return answer
        stream = web.StreamResponse()
        await stream.prepare(request)
        for line in answer[:2] if mishap else answer:
            await stream.write(line.encode())
        if mishap == "error midway":
            await stream.write(self.line({"error": "the runner died"}).encode())
        if mishap == "drop midway":
            request.transport.close()
        if mishap == "hang midway":
            await self._hang()
        return stream

    async def _hang(self):
        self.hanging.set()
        with contextlib.ExitStack() as stack:
            stack.callback(self.hung_up.set)
            await asyncio.Event().wait()


def check_openai_chat(body):
    for message in body["messages"]:
        assert isinstance(message["content"], str)
        assert (message["role"] == "tool") == ("tool_call_id" in message)
        assert all(isinstance(call["function"]["arguments"], str) for call in message.get("tool_calls", ()))
    for tool in body.get("tools") or ():
        assert tool["type"] == "function" and set(tool["function"]) == {"name", "description", "parameters"}


class OpenAi(Server):
    backend, prefix = "openai", "/v1"
    fields = frozenset({"model", "messages", "stream", "max_tokens", "temperature", "tools"})
    numbers_its_calls = True

    def routes(self):
        return {
            "GET /v1/models": {"object": "list", "data": [{"id": "first"}, {"id": "second"}]},
            "POST /v1/audio/transcriptions": self._transcribe,
            "POST /v1/chat/completions": self._chat,
            "POST /v1/audio/speech": self._speak,
        }

    def line(self, event):
        return f"data: {json.dumps(event, ensure_ascii=False)}\n\n"

    async def _transcribe(self, request):
        form = await request.post()
        assert form["response_format"] == "verbose_json" and form.get("language") != "auto"
        return await self._worked(request, wav_seconds(form["file"].file.read()), self.heard)

    async def _chat(self, request):
        body = await request.json()
        assert set(body) <= self.fields
        assert body["stream"] is True and body.get("tools") != []
        check_openai_chat(body)
        deltas = [{"role": "assistant", "content": None, "reasoning_content": "hm"}]
        deltas += [{"content": word} for word in self.words]
        for index, (name, arguments) in enumerate(self.calls):
            place = {"index": index} if self.numbers_its_calls else {}
            deltas.append({"tool_calls": [{**place, "id": f"id{index}", "function": {"name": name}}]})
            written = json.dumps(arguments)[: -1 if self.ending == "length" else None]
            fragments = ({**place, "function": {"arguments": part}} for part in written)
            deltas += [{"tool_calls": [fragment]} for fragment in fragments]
        lines = [self.line({"choices": [{"delta": delta, "finish_reason": None}]}) for delta in deltas]
        lines += [": keep-alive\n\n", self.line({"choices": [{"delta": {}, "finish_reason": self.ending}]})]
        return await self._worked(request, body, [*lines, self.line({"choices": []}), "data: [DONE]\n\n"])

    async def _speak(self, request):
        body = await request.json()
        assert set(body) == {"model", "input", "voice", "response_format"}
        return await self._worked(request, body, stereo_wav())


def openai_error(message, status=400, code=None, **headers):
    error = {"message": message, "type": "invalid_request_error", "code": code}
    return web.json_response({"error": error}, status=status, headers=headers)


class HostedOpenAi(OpenAi):
    """Its newer models, which name one refused field at a time."""

    fields = OpenAi.fields | {"max_completion_tokens"}

    async def _chat(self, request):
        body = await request.json()
        if "max_tokens" in body:
            return openai_error("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "temperature" in body:
            return openai_error("Unsupported value: 'temperature' does not support 0.6 with this model.")
        return await super()._chat(request)

    async def _transcribe(self, request):
        form = await request.post()
        assert ("language" in form) != ("languages[]" in form) == (form["model"] == "gpt-transcribe")
        if form["response_format"] != "json":
            return openai_error(f"response_format '{form['response_format']}' is not compatible with model")
        return await self._worked(
            request, wav_seconds(form["file"].file.read()), {"text": self.heard["text"]}
        )


class WithoutTools(OpenAi):
    """vLLM as it starts by default, or Ollama's OpenAI route with a model that has none."""

    refusal = ""

    async def _chat(self, request):
        return openai_error(self.refusal) if "tools" in await request.json() else await super()._chat(request)


class LlamaServer(OpenAi):
    fields = OpenAi.fields | {"chat_template_kwargs"}
    supports_tools = True

    def routes(self):
        return super().routes() | {
            "GET /v1/models": {"data": [{"id": "first", "owned_by": "llamacpp"}]},
            "GET /props": {"chat_template_caps": {"supports_tools": self.supports_tools}},
        }


class Ollama(Server):
    backend, needs_key = "ollama", False

    def __init__(self):
        super().__init__()
        self.abilities = {"embed:latest": ["embedding"], "first:latest": ["completion", "tools"]}
        self.abilities["plain:latest"] = ["completion"]
        self.contexts = set()
        self.shown = {}  # more of what it says about a model
        self.must_reason = False

    def routes(self):
        cloud = {"name": "far:cloud", "remote_host": "elsewhere"}
        return {
            "GET /api/version": {"version": "0.24.0"},
            "GET /api/tags": {"models": [cloud, *({"name": name} for name in self.abilities)]},
            "GET /api/ps": {"models": []},
            "POST /api/show": self._show,
            "POST /api/chat": self._chat,
        }

    def line(self, event):
        return json.dumps(event, ensure_ascii=False) + "\n"

    async def _show(self, request):
        if (abilities := self.abilities[(await request.json())["model"]]) is None:
            return web.json_response({"error": "invalid file magic"}, status=500)
        return {"capabilities": abilities, **self.shown}

    async def _chat(self, request):
        body = await request.json()
        if body.get("_debug_render_only"):
            opening = "<think>\n" if self.must_reason else "<think>\n\n</think>\n\n"
            return {"_debug_info": {"rendered_template": f"<|im_start|>assistant\n{opening}"}}
        assert set(body) <= {"model", "messages", "stream", "think", "keep_alive", "options", "tools"}
        assert body["think"] is False or self.must_reason
        assert "tools" not in body or "tools" in self.abilities[body["model"]]
        for message in body["messages"]:
            assert all(
                isinstance(call["function"]["arguments"], dict) for call in message.get("tool_calls", ())
            )
        self.contexts.add(body["options"]["num_ctx"])
        assert len(self.contexts) == 1, "a different num_ctx reloads the model"
        if not body["messages"]:
            return {"done": True, "done_reason": "load"}
        leaks = self.must_reason and not body["think"]
        thought = {"content": "hm</think>"} if leaks else {"content": "", "thinking": "hm"}
        messages = [thought, *({"content": word} for word in self.words)]
        messages += [{"tool_calls": [{"function": {"name": n, "arguments": a}}]} for n, a in self.calls]
        lines = [self.line({"message": message, "done": False}) for message in messages]
        return await self._worked(
            request, body, [*lines, self.line({"done": True, "done_reason": self.ending})]
        )


class WhisperService(Server):
    backend, needs_key = "whisper-service", False

    def routes(self):
        return {
            "GET /health": {"asrReady": True, "lastError": None},
            "GET /v1/voice/asr-models": {"models": [{"id": "first"}, {"id": "second"}]},
            "POST /v1/voice/transcribe": self._transcribe,
        }

    async def _transcribe(self, request):
        assert request.content_type == "audio/wav" and request.content_length and request.query["language"]
        return await self._worked(request, wav_seconds(await request.read()), self.heard)


class Omnius(WhisperService):
    backend, needs_key = "omnius", True

    def __init__(self):
        super().__init__()
        self.voice, self.ready_after = None, None  # the route that makes the voice ready, if it is not yet
        rows = [
            {"label": "Bark", "confidence": 0.4},
            {"class": "Dog", "score": 0.7},
            {"label": "Hum", "score": 0},
        ]
        self.classified = {"result": {"success": True, "data": {"classifications": rows}}}

    def routes(self):
        is_ready = self.ready_after is None or self.ready_after in self.seen
        return super().routes() | {
            "GET /health/ready": {"status": "ready", "backend": "reachable", "type": "ollama"},
            "GET /v1/audio/classify/health": {"ready": True},
            "GET /v1/voice/state": {"voiceReady": is_ready, "voiceModelId": "supertonic"},
            "GET /v1/voice/models": {"models": [{"id": "supertonic"}]},
            "GET /v1/voice/supertonic-settings": {"settings": {}, "options": {"voices": ["F4", "M1"]}},
            "PATCH /v1/voice/supertonic-settings": self._set_voice,
            "POST /v1/voice/models/switch": {},
            "POST /v1/voice/start": {},
            "POST /v1/voice/tts": self._speak,
            "POST /v1/chat": self._chat,
            "POST /v1/audio/classify": self._classify,
            "POST /v1/tools/audio_analyze/call": self._classify,
        }

    async def _set_voice(self, request):
        self.voice = (await request.json())["voiceName"]
        return {}

    async def _speak(self, request):
        body = await request.json()
        assert body == {"text": body["text"], "format": "wav", "model": "supertonic"}
        return await self._worked(request, body, stereo_wav())

    async def _chat(self, request):
        body = await request.json()
        assert body["stream"] is body["think"] is body["realtime"] is False
        assert body["model"] and body["num_ctx"] and (body["tools"] is False or len(body["tools"]))
        check_openai_chat(body)
        calls = [{"function": {"name": name, "arguments": json.dumps(args)}} for name, args in self.calls]
        message = {"content": "".join(self.words), "tool_calls": calls}
        return await self._worked(request, body, {"choices": [{"message": message}]})

    async def _classify(self, request):
        args = (await request.json())["args"]
        file = Path(args["file"])
        assert args["action"] == "classify" and file.is_absolute() and 1 <= args["top_k"] <= 20
        assert wav_seconds(await asyncio.to_thread(file.read_bytes))
        return await self._worked(request, file, self.classified)
