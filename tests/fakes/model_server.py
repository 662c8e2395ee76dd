"""An OpenAI-style server for tests of the whole program. It says what it is told to."""

import asyncio
import json
import threading

import numpy as np
from aiohttp import web

from drivers.sound import encode

SECONDS_A_WORD = 0.15


class ModelServer:
    """`replies` are used in order, then "Noted." for ever. Clear `may_reply` to hold the chat model."""

    def __init__(self):
        self.transcript = "What time is it?"
        self.replies = []
        self.prompts = []
        self.may_reply = threading.Event()
        self.may_reply.set()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self.url = asyncio.run_coroutine_threadsafe(self._listen(), self._loop).result()

    @property
    def settings(self):
        return {role: {"backend": "openai", "url": self.url, "model": "m"} for role in ("asr", "chat", "tts")}

    def close(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _listen(self):
        app = web.Application(client_max_size=32 << 20)
        app.router.add_get("/v1/models", self._models)
        app.router.add_post("/v1/audio/transcriptions", self._transcribe)
        app.router.add_post("/v1/chat/completions", self._complete)
        app.router.add_post("/v1/audio/speech", self._speak)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        return f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    async def _models(self, _):
        return web.json_response({"object": "list", "data": [{"id": "m"}, {"id": "other"}]})

    async def _transcribe(self, request):
        await request.post()
        return web.json_response({"text": self.transcript})

    async def _complete(self, request):
        self.prompts.append(await request.json())
        while not self.may_reply.is_set():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        text = self.replies.pop(0) if self.replies else "Noted."
        choices = [{"delta": {"content": text}}, {"delta": {}, "finish_reason": "stop"}]
        events = [*(json.dumps({"choices": [choice]}) for choice in choices), "[DONE]"]
        return web.Response(
            text="".join(f"data: {event}\n\n" for event in events), content_type="text/event-stream"
        )

    async def _speak(self, request):
        words = len((await request.json())["input"].split())
        tone = 0.1 * np.sin(np.arange(int(24_000 * SECONDS_A_WORD * words)) * 0.1)
        return web.Response(body=encode(tone, 24_000, "WAV"), content_type="audio/wav")
