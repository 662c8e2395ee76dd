"""The vision backends, against a server that checks what each real one is documented to take."""

import base64
import json

import cv2
import numpy as np
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from behaviors.learn.objects import SameInstance, Support
from config.faults import Fault
from config.settings import RefinementSettings, VlmSettings
from models.backends import open_vision_model
from models.remote.vision import OmniusTextRefiner

PICTURE = np.zeros((600, 1024, 3), np.uint8)


class Server:
    def __init__(self):
        self.content = '{"same": true, "confidence": 0.8}'
        self.ending = "stop"
        self.read = {"result": {"success": True, "data": {"text": "EXIT", "confidence": 93}}}
        self.abilities = {"talker": ["completion"], "seer": ["completion", "vision"]}

    async def handle(self, request):
        body = await request.json() if request.can_read_body else {}
        return web.json_response(self._answer(request.path, body))

    def _answer(self, path, body):
        if path == "/api/show":
            return {"capabilities": self.abilities[body["model"]]}
        if path == "/api/chat" and body["messages"]:
            [message] = body["messages"]
            self._note(body, body["format"], message["content"], message["images"])
            return {"message": {"content": self.content}, "done": True, "done_reason": self.ending}
        if path == "/v1/chat/completions":
            *pictures, text = body["messages"][0]["content"]
            images = [part["image_url"]["url"].split("data:image/jpeg;base64,")[1] for part in pictures]
            self._note(body, body["response_format"]["json_schema"]["schema"], text["text"], images)
            return {"choices": [{"message": {"content": self.content}, "finish_reason": self.ending}]}
        if path == "/v1/ocr/advanced":
            self.file = body["args"]["image"]
            assert cv2.imread(self.file).shape == PICTURE.shape
            assert 1000 <= body["timeout_ms"] <= 120_000
            return self.read
        return {"models": [{"name": name} for name in self.abilities], "data": [{"id": "seer"}]}

    def _note(self, body, schema, prompt, images):
        assert body["stream"] is False and body["model"] == "seer"
        self.schema, self.prompt = schema, prompt
        self.shapes = [
            cv2.imdecode(np.frombuffer(base64.b64decode(each), np.uint8), 1).shape for each in images
        ]


@pytest.fixture
async def server():
    scripted, app = Server(), web.Application()
    app.router.add_route("*", "/{path:.*}", scripted.handle)
    async with TestServer(app) as listening:
        scripted.url = f"http://127.0.0.1:{listening.port}"
        yield scripted


@pytest.fixture(params=["ollama", "openai"])
async def model(request, server):
    url = server.url + "/v1" * (request.param == "openai")
    async with open_vision_model(VlmSettings(backend=request.param, url=url)) as opened:
        yield opened


async def test_it_is_sent_the_pictures_the_questions_and_the_schema(model, server):
    assert await model.ask(SameInstance, [PICTURE, PICTURE]) == SameInstance(same=True, confidence=0.8)
    assert server.shapes == [(300, 512, 3)] * 2 and server.schema["required"] == ["same", "confidence"]
    server.content = json.dumps({"supported": False})
    assert not (await model.ask(Support, [PICTURE], "teapot")).supported and "teapot" in server.prompt


@pytest.mark.parametrize("content", ["Yes!", "{}", '{"same": true, "confidence": 7}', None])
async def test_an_answer_that_does_not_fit_is_a_fault(model, server, content):
    server.content = content
    with pytest.raises(Fault, match="cannot be read"):
        await model.ask(SameInstance, [PICTURE])


async def test_the_token_limit_is_named_only_if_it_cut_the_answer(model, server):
    server.ending = "length"
    assert (await model.ask(SameInstance, [PICTURE])).same
    server.content = server.content[:-3]
    with pytest.raises(Fault, match="ran out of tokens"):
        await model.ask(SameInstance, [PICTURE])


async def test_an_ollama_model_that_cannot_see_is_not_called_missing(server):
    with pytest.raises(Fault, match="talker is not a vision model"):
        await open_vision_model(VlmSettings(backend="ollama", url=server.url, model="talker")).__aenter__()


async def test_omnius_may_answer_bare_or_fail_under_status_200(server, monkeypatch):
    monkeypatch.setenv("EGG_OMNIUS_TOKEN", "test")
    settings = RefinementSettings(backend="omnius", url=server.url)
    async with OmniusTextRefiner(settings) as refiner:
        server.read = server.read["result"]
        assert await refiner.refine(PICTURE) == ("EXIT", 0.93)
        server.read = {"result": {"success": False, "error": "no engine"}}
        with pytest.raises(Fault, match="could not read the text"):
            await refiner.refine(PICTURE)


async def test_ollama_needs_a_model_that_sees(server):
    del server.abilities["seer"]
    with pytest.raises(Fault, match="no local vision model"):
        await open_vision_model(VlmSettings(backend="ollama", url=server.url)).__aenter__()


async def test_omnius_reads_a_file_that_goes_with_the_request(server, monkeypatch):
    monkeypatch.setenv("EGG_OMNIUS_TOKEN", "test")
    async with OmniusTextRefiner(RefinementSettings(backend="omnius", url=server.url)) as refiner:
        assert await refiner.refine(PICTURE) == ("EXIT", 0.93)
    assert cv2.imread(server.file) is None
