import base64
import stat

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.fakes.model_server import ModelServer
from tests.running import Egg

PATHS = [
    "/",
    "/tree",
    "/api/state",
    "/api/turns",
    "/api/media/1",
    "/openapi.json",
    "/static/panel.css",
    "/_nicegui_ws/socket.io/",
]


@pytest.fixture(scope="module")
def egg(tmp_path_factory):
    egg = Egg(tmp_path_factory.mktemp("egg"), ModelServer()).start()
    yield egg
    egg.stop()
    egg.models.close()


@pytest.fixture
def stranger(egg):
    with httpx.Client(base_url=egg.url, trust_env=False) as client:
        yield client


def test_only_health_is_open_and_it_reveals_nothing(stranger):
    assert stranger.get("/health").json() == {"ok": True}
    for path in PATHS:
        assert stranger.get(path).status_code == 401
        assert stranger.get(path, headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert stranger.get("/?token=wr%C3%B6ng").status_code == 401


def test_the_link_sets_a_cookie_that_scripts_cannot_read(egg, stranger):
    welcome = stranger.get(f"/?token={egg.token}")
    assert (welcome.status_code, welcome.headers["location"]) == (303, "/")
    assert "httponly" in welcome.headers["set-cookie"].lower()
    assert stranger.get("/api/state").status_code == 200
    assert egg.token not in egg.log


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.com"},
        {"Host": "127.0.0.1.example.com"},
        {"Origin": "http://example.com"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
    ],
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(egg, headers):
    assert {egg.http.get(path, headers=headers).status_code for path in ["/health", *PATHS]} == {403}


def test_websockets_need_the_token_and_their_own_origin(egg):
    url, bearer = (
        egg.url.replace("http", "ws") + "/api/line?rate=16000",
        {"Authorization": f"Bearer {egg.token}"},
    )
    for options in ({}, {"additional_headers": bearer, "origin": "http://example.com"}):
        with pytest.raises(InvalidStatus):
            connect(url, proxy=None, **options)
    with connect(url, proxy=None, additional_headers=bearer) as socket:
        socket.send(bytes(2 * 16000 * 10))
        with pytest.raises(ConnectionClosed, match="not live"):
            socket.recv(30)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", 422),
        (b"{}", 422),
        (b'{"text": " "}', 422),
        (b'{"text": 3}', 422),
        (b'{"text": "%s"}' % (b"a" * 9000), 422),
        (b'{"audio": "%s"}' % base64.b64encode(b"not sound"), 422),
        (b"[" * 100_000, 400),
        (b" " * (17 << 20), 413),
    ],
    ids=lambda value: str(value)[:16],
)
def test_bad_bodies_get_a_short_reason(egg, body, status):
    response = egg.http.post("/api/turns", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == status and len(response.json()["detail"]) < 200


def test_turns_are_stored_paged_and_searchable(egg):
    turns = [egg.ask(f"The {animal} is asleep.") for animal in ("cat", "dog", "newt")]
    assert all(turn["stored"] and turn["outcome"] == "answered" for turn in turns)
    first = egg.http.get("/api/turns?limit=2").json()
    second = egg.http.get("/api/turns", params={"limit": 1, "before": first[-1]["id"]}).json()
    assert [turn["id"] for turn in first + second] == [turn["id"] for turn in reversed(turns)]
    assert egg.http.get("/api/memory/search?q=newt").json()["hits"][0]["text"] == "The newt is asleep."


def test_the_state_and_the_description(egg):
    state = egg.state()
    assert state["floor"] == "listening" and state["components"]["chat"]["state"] == "healthy"
    assert [branch["name"] for branch in state["tree"]["children"]] == ["Sense", "Tidy", "Act"]
    assert "/api/turns" in egg.http.get("/openapi.json").json()["paths"]


def test_nothing_in_the_data_directory_is_readable_by_others(egg):
    for path in (egg.data_dir, *egg.data_dir.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_commands_use_the_running_controller_and_a_second_one_is_refused(egg):
    assert egg.json("ask", "Hello")["id"] == egg.turns()[0]["id"]
    assert {check["name"]: check["status"] for check in egg.json("audit")["checks"]}["chat"] == "pass"
    egg.env["BROWSER"] = "true"
    assert egg.cli("open").stdout.strip() == f"{egg.url}/?token={egg.token}"
    second = egg.cli("serve")
    assert second.returncode == 1 and "already running" in second.stderr
    assert egg.json("ask", "Still there?")["outcome"] == "answered"
