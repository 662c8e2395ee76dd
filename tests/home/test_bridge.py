import pytest

from controller.home import news
from store.forgetting import Matching
from tests.models.servers import KEY, Server
from tests.voice.home import Home


class EventService(Server):
    def routes(self):
        return {"GET /base/up": {}, "POST /base/in": self._take}

    async def _take(self, request):
        self.work.append(await request.json())
        return {}

    @property
    def turns(self):
        return [event for event in self.work if event["type"] == "turn"]


@pytest.fixture
async def service(monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    async with EventService() as service:
        yield service


def home_for(service, tmp_path, **options):
    paths = {"health_path": "/up", "events_path": "/in", "api_key_env": "TEST_KEY"}
    return Home(tmp_path, device_name="hall", bridge={"url": f"{service.url}/base", **paths, **options})


async def test_it_is_off_by_default(tmp_path, linked):
    async with linked(Home(tmp_path)) as home:
        assert not {"mqtt", "bridge"} & set(home.controller.parts.components)


async def test_each_event_is_one_object_with_no_words(service, tmp_path, linked):
    async with linked(home_for(service, tmp_path)) as home:
        await home.talk("The safe code is 4711")
        [turn] = await home.comes(lambda: service.turns)
        await home.commands.set_muted(True)
        await home.comes(lambda: service.work[-1].get("muted"))
    assert service.seen[0] == "GET /base/up" and {event["device"] for event in service.work} == {"hall"}
    assert set(turn) == {"type", "device", "id", "time", "source", "outcome"}
    assert len({event["id"] for event in service.work}) == len(service.work)


async def test_turns_wait_out_an_outage_in_a_bounded_line(service, tmp_path, linked, monkeypatch):
    async def while_down(*texts):
        service.answers["POST /base/in"] = (503, {})
        for text in texts:
            assert (await home.type(text)).record.outcome == "answered"
        await home.becomes("bridge", "backoff")

    async def up_again():
        service.answers.clear()
        await home.becomes("bridge", "healthy")

    monkeypatch.setattr(news, "MOST_WAITING", 2)
    async with linked(home_for(service, tmp_path, send_transcripts=True)) as home:
        await while_down("one", "two", "three")
        await up_again()
        await home.comes(lambda: len(service.turns) == 2)
        assert "turns dropped: 1" in home.component("bridge").description

        await while_down("a secret")
        await home.store.forget(Matching("secret"))
        await home.comes(lambda: home.controller.snapshot.times_forgotten)
        await up_again()
        await home.type("four")
        await home.comes(lambda: len(service.turns) == 3)
    assert [turn["heard"] for turn in service.turns] == ["two", "three", "four"]
