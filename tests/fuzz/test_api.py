"""A real controller, against its own OpenAPI description and at its limits."""

import contextlib
import json
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.fakes.model_server import ModelServer
from tests.running import Egg, eventually
from ui.guard import MAX_BODY_BYTES
from ui.server import MAX_CONNECTIONS


@pytest.fixture(scope="module")
def egg(tmp_path_factory):
    egg = Egg(tmp_path_factory.mktemp("egg"), ModelServer()).start()
    yield egg
    egg.stop()  # fails on any traceback in the log
    egg.models.close()


def bearer(egg):
    return {"Authorization": f"Bearer {egg.token}"}


@pytest.mark.skipif(sys.version_info < (3, 11), reason="schemathesis needs Python 3.11")
def test_every_answer_is_as_described_and_none_is_an_error_of_ours(egg):
    options = {
        "--header": f"Authorization: Bearer {egg.token}",
        "--seed": "1",
        "--max-examples": "8",
        "--phases": "fuzzing",
        "--exclude-path": "/api/audit",  # it takes no input, and would look at this machine's devices
        # No schema can say which text is a time, and 0 is taken for false on purpose.
        "--exclude-checks": "positive_data_acceptance,negative_data_rejection",
    }
    program = Path(sys.executable).with_name("schemathesis")
    command = [
        program,
        "run",
        f"{egg.url}/openapi.json",
        *(f"{key}={value}" for key, value in options.items()),
    ]
    result = subprocess.run(command, cwd=egg.folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_wrong_method_is_told_so(egg):
    assert egg.http.post("/api/state").status_code == 405
    assert egg.http.get("/tree").status_code == 200


def test_a_reminder_beyond_the_calendar_is_refused(egg):
    refusal = egg.http.post("/api/reminders", json={"text": "Tea", "time": "9999-12-31 23:59 -2300"})
    assert refusal.status_code == 422 and "years away" in refusal.json()["detail"]


@pytest.mark.parametrize(("size", "status"), [(MAX_BODY_BYTES, 204), (MAX_BODY_BYTES + 1, 413)])
def test_a_body_is_read_up_to_its_limit(egg, size, status):
    body, kind = json.dumps({"muted": False}).ljust(size), {"Content-Type": "application/json"}
    assert egg.http.put("/api/mute", content=body, headers=kind).status_code == status


def test_a_turn_of_countless_keys_is_refused_as_a_whole(egg):
    assert "over 100 keys" in egg.http.post("/api/turns", json=dict.fromkeys(range(101))).json()["detail"]


def test_a_flood_of_empty_messages_closes_the_line(egg):
    egg.http.put("/api/mute", json={"muted": False}).raise_for_status()
    url = egg.url.replace("http", "ws") + "/api/line?rate=16000"
    with connect(url, proxy=None, additional_headers=bearer(egg)) as line:
        with contextlib.suppress(ConnectionClosed):
            line.socket.sendall(b"\x82\x80\0\0\0\0" * 20_000)
        with pytest.raises(ConnectionClosed, match="not live"):
            line.recv(30)


def test_too_many_connections_are_turned_away_until_some_leave(egg):
    url = httpx.URL(egg.url)
    with contextlib.ExitStack() as crowd:
        for _ in range(MAX_CONNECTIONS):
            crowd.enter_context(socket.create_connection((url.host, url.port)))
        eventually(lambda: egg.http.get("/health").status_code == 503, 10)
    eventually(lambda: egg.http.get("/health").status_code == 200)
