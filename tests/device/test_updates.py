import asyncio
import base64
import json
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from aiohttp import web

from config.profiles import ORNITH
from config.settings import Settings
from tests.device.board import Board
from tests.models import servers
from tests.running import eventually
from tools.device import update, updating
from tools.device.machine import Machine
from tools.device.omnius_update import UNIT


class Omnius(servers.Omnius):
    """Whichever version the board's unit last started; those in `bad` answer 500 on one route."""

    needs_key = False

    def __init__(self, board):
        super().__init__()
        self.board, self.bad = board, {}

    async def _dispatch(self, request):
        if self.bad.get(self.board.state["running"]) == request.path:
            return web.Response(status=500)
        return await super()._dispatch(request)


class Ollama(servers.Server):
    """Serves the board's models. The digest `blind` calls everything red."""

    needs_key = False

    def __init__(self, board):
        super().__init__()
        self.board = board

    def routes(self):
        return {
            "GET /api/version": {},
            "GET /api/tags": {"models": [{"name": name} for name in self.board.state["models"]]},
            "POST /api/show": {"capabilities": ["completion", "vision"]},
            "POST /api/chat": self._chat,
        }

    async def _chat(self, request):
        body, models = await request.json(), self.board.state["models"]
        if not body["messages"]:
            return {"done": True}
        self.work.append((models[body["model"]], models[ORNITH]))
        jpeg = np.frombuffer(base64.b64decode(body["messages"][0]["images"][0]), np.uint8)
        is_red = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)[0, 0, 2] > 128 or models[body["model"]] == "blind"
        return {"message": {"content": json.dumps({"red": bool(is_red)})}}


@pytest.fixture
def board(tmp_path, monkeypatch):
    monkeypatch.setattr(updating, "CHECKS", 2)
    monkeypatch.setenv("HOME", str(tmp_path / "home/ada"))
    board = Board(tmp_path)

    async def run(sleep=lambda _: asyncio.sleep(0), **options):
        return await update.update(board.machine, board.settings, sleep=sleep, **options)

    board.update = run
    return board


@pytest.fixture
async def omnius(board):
    node, _ = (board.put(f"home/ada/.nvm/bin/{name}", board.stand_in) for name in ("node", "npm"))
    line = f"{node} {board.put('home/ada/.nvm/bin/omnius', '1.0.9')} serve --port 11435"
    board.put(f"home/ada/.config/systemd/user/{UNIT}", f"[Service]\nExecStart={line}\n")
    board.set(loaded=line, running="1.0.9", omnius="1.0.10")
    async with Omnius(board) as server:
        role = {"backend": "omnius", "url": server.url}
        board.settings = Settings(data_dir=board.home / "data", asr=role, chat=role, tts=role, sounds=role)
        yield server


@pytest.fixture
async def ollama(board):
    board.set(models={ORNITH: "aaa"}, ornith="bbb")
    async with Ollama(board) as server:
        vlm = {"backend": "ollama", "url": server.url, "model": ORNITH}
        board.settings = Settings(data_dir=board.home / "data", vlm=vlm)
        yield server


def changes(board):
    return [call for call in board.calls() if "restart" in call or "install" in call or "pull" in call]


async def test_a_newer_omnius_is_kept_once_and_can_be_undone(board, omnius, capsys):
    before = board.contents(with_times=True)
    assert await board.update(dry_run=True)
    assert "omnius@1.0.10" in capsys.readouterr().out
    assert board.contents(with_times=True) == before

    assert await board.update()
    assert (board.state["running"], omnius.voice) == ("1.0.10", "F4")
    assert board.state["loaded"].endswith("/1.0.10/bin/omnius serve --port 11435")
    updated = board.contents(with_times=True)
    assert await board.update() and board.contents(with_times=True) == updated

    assert await board.update(undo=True) and await board.update()
    assert board.state["running"] == "1.0.9"


@pytest.mark.parametrize("route", ["/v1/audio/classify/health", "/v1/chat"])
async def test_an_omnius_that_fails_is_rolled_back_and_refused_until_a_newer_one(
    board, omnius, route, capsys
):
    omnius.bad["1.0.10"] = route
    assert not await board.update()
    assert "Omnius 1.0.10 failed its checks" in capsys.readouterr().err
    assert board.state["running"] == "1.0.9"
    board.calls()
    assert await board.update() and not changes(board)

    board.set(omnius="1.1.0")
    assert await board.update() and board.state["running"] == "1.1.0"
    assert not list(board.root.rglob("1.0.10"))


async def test_a_release_is_not_blamed_for_what_was_broken_before(board, omnius):
    omnius.bad["1.0.9"] = "/v1/voice/tts"
    assert not await board.update() and not [call for call in changes(board) if "restart" in call]
    omnius.bad.clear()
    assert await board.update() and board.state["running"] == "1.0.10"


def after_each_command(monkeypatch, look):
    """What is on the disk then is what a power cut would leave."""
    run = Machine.run

    def one_by_one(machine, commands, remedy):
        for each in commands:
            run(machine, [each], remedy)
            look(each)

    monkeypatch.setattr(Machine, "run", one_by_one)


async def test_at_no_moment_would_a_reboot_start_an_untried_omnius(board, omnius, monkeypatch):
    omnius.bad["1.0.10"] = "/health"
    on_disk, running = set(), set()

    def look(_):
        files = sorted((board.home / ".config/systemd/user").rglob("*.conf"))
        line = [board.home / ".config/systemd/user" / UNIT, *files][-1].read_text().splitlines()[-1]
        on_disk.add((board.root / line.split()[1]).read_text())
        running.add(board.state["running"])

    after_each_command(monkeypatch, look)
    await board.update()
    assert (on_disk, running) == ({"1.0.9"}, {"1.0.9", "1.0.10"})


async def test_a_download_that_breaks_off_is_done_again(board, omnius):
    board.put("home/ada/.local/state/egg/omnius/1.0.10/bin/omnius", "half")
    board.set(broken=["npm install"])
    assert not await board.update() and board.state["running"] == "1.0.9"
    board.set(broken=[])
    assert await board.update() and board.state["running"] == "1.0.10"


async def test_short_pauses_in_a_conversation_are_no_time_to_update(board, omnius, monkeypatch, capsys):
    seconds = iter(range(10_000))
    monkeypatch.setattr(update, "floor_is_idle", lambda _: next(seconds) % 20)
    assert await board.update()
    assert "in use" in capsys.readouterr().out and not changes(board)


async def test_a_conversation_that_begins_during_the_download_holds_the_restart(board, omnius, monkeypatch):
    whole = board.machine.state / "omnius/1.0.10/whole"
    monkeypatch.setattr(update, "floor_is_idle", lambda _: not whole.exists())
    assert await board.update()
    assert whole.exists() and board.state["running"] == "1.0.9"


def test_the_running_controller_says_whether_it_is_idle_and_well(egg):
    assert update.floor_is_idle(egg.data_dir)
    update.check_controller(egg.data_dir)
    egg.models.may_reply.clear()
    with ThreadPoolExecutor() as pool:
        pool.submit(egg.ask, "What time is it?")
        eventually(lambda: egg.models.prompts)
        is_idle = update.floor_is_idle(egg.data_dir)
        egg.models.may_reply.set()
    assert not is_idle


async def test_a_new_ornith_is_tried_under_another_name_then_kept_and_can_be_undone(board, ollama):
    assert await board.update()
    assert ("bbb", "aaa") in ollama.work
    assert board.state["models"] == {ORNITH: "bbb", f"{ORNITH}-egg-previous": "aaa"}
    updated = board.contents(with_times=True)
    assert await board.update() and board.contents(with_times=True) == updated

    assert await board.update(undo=True) and await board.update()
    assert board.state["models"][ORNITH] == "aaa"


async def test_an_ornith_that_cannot_see_is_refused_and_not_tried_again(board, ollama):
    board.set(ornith="blind")
    assert not await board.update() and board.state["models"][ORNITH] == "aaa"
    ollama.work.clear()
    assert await board.update() and not ollama.work


async def test_a_tag_that_a_power_cut_left_moved_is_put_back_even_with_no_network(board, ollama):
    board.set(models={ORNITH: "blind", f"{ORNITH}-egg-good": "aaa"}, broken=["ollama pull"])
    assert not await board.update()
    assert board.state["models"] == {ORNITH: "aaa"}
