import gzip

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from config.faults import Fault
from config.settings import WebSettings
from models.roles import ToolCall
from models.web.public import is_public
from models.web.web import PAGE_CHARACTERS, Web
from tests.looks.internet import PUBLIC, page, redirect
from tests.voice.home import Home


def test_which_addresses_are_public():
    private = (
        "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.9 192.168.1.1 169.254.7.7 100.64.0.1 224.0.0.1 255.255.255.255"
    )
    for address in private.split():
        assert not is_public(address), address
    assert is_public(PUBLIC)


async def test_a_page_is_read_through_redirects_as_plain_text(internet):
    internet.pages |= {
        "/a": lambda: redirect("http://other.test/b"),
        "/b": lambda: page("Tea &amp; <b>cake</b>"),
    }
    assert await internet.web.read("http://news.test/a") == "Tea & cake"
    assert [request.host for request in internet.requests] == ["news.test", "other.test"]


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "[::1]", "[::ffff:127.0.0.1]", "2130706433", "127.1", "home.test"]
)
@pytest.mark.parametrize("redirected", [False, True])
async def test_this_machine_is_never_dialled(internet, host, redirected):
    internet.names = {name: ["127.0.0.1"] for name in ("home.test", "2130706433", "127.1")}
    url = f"http://{host}:{internet.server.port}/inside"
    internet.pages["/a"] = lambda: redirect(url)
    with pytest.raises(Fault, match=r"not public|no http|cannot be reached"):
        await internet.web.read("http://news.test/a" if redirected else url)
    assert internet.dialled == [PUBLIC] * redirected


async def test_a_name_that_changes_its_address_is_checked_again(internet):
    internet.names["news.test"] = [PUBLIC, "127.0.0.1"]
    internet.pages["/a"] = lambda: redirect(f"http://news.test:{internet.server.port}/inside")
    with pytest.raises(Fault, match="not public"):
        await internet.web.read("http://news.test/a")
    assert internet.dialled == [PUBLIC]


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (lambda: redirect("file:///nothing"), "no http"),
        (lambda: redirect("/a"), "redirects more than 5"),
        (lambda: web.Response(status=500), "answered 500"),
        (lambda: web.Response(body=b"%PDF", content_type="application/pdf"), "not a page of text"),
        (lambda: web.Response(text="", content_type="text/html"), "no text"),
    ],
)
async def test_a_bad_page_is_a_fault_that_names_the_cause(internet, response, cause):
    internet.pages["/a"] = response
    with pytest.raises(Fault, match=cause):
        await internet.web.read("http://news.test/a")


async def test_a_page_that_unpacks_to_a_great_size_is_cut(internet):
    packed = gzip.compress(b"word " * 10_000_000, 1)
    headers = {"Content-Encoding": "gzip", "Content-Type": "text/plain"}
    internet.pages["/a"] = lambda: web.Response(body=packed, headers=headers)
    assert len(await internet.web.read("http://news.test/a")) == PAGE_CHARACTERS


async def test_a_search_gives_titles_summaries_and_links(internet):
    found = await internet.web.search("tides & times")
    assert found.urls == ("http://news.test/tides",) and "Oslo café: High water is at noon." in found.text
    assert internet.requests[0].query["q"] == "tides & times"
    internet.pages["/html/"] = lambda: web.Response(status=202, text="Prove it", content_type="text/html")
    with pytest.raises(Fault, match="turned the search away"):
        await internet.web.search("tides")


async def test_a_search_through_omnius(monkeypatch):
    monkeypatch.setenv("EGG_OMNIUS_TOKEN", "key")
    results = [
        {"result": {"success": True, "output": "1. Tides\n   URL: http://a.test/\n"}},
        {"success": False},
    ]

    async def answer(request):
        if request.path == "/health":
            return web.Response()
        assert (request.path, request.headers["Authorization"]) == ("/v1/tools/web_search/call", "Bearer key")
        assert await request.json() == {
            "args": {"query": "tides", "num_results": 4, "provider": "duckduckgo"}
        }
        return web.json_response(results.pop(0))

    async with RawTestServer(answer) as server:
        omnius = Web(WebSettings(enabled=True, backend="omnius", url=str(server.make_url("/"))))
        assert (await omnius.search("tides")).urls == ("http://a.test/",)
        with pytest.raises(Fault, match="could not search"):
            await omnius.search("tides")


async def test_the_web_is_off_until_it_is_switched_on(tmp_path, internet):
    async with Home(tmp_path).running(with_line=False) as home:
        home.controller.board.web._public = internet.web._public
        home.chat.script = {"Please.": ToolCall("read_page", {"url": "http://news.test/"})}
        await home.type("Please.")
        with pytest.raises(Fault, match="switched off"):
            await home.controller.board.web.search("tides")
    assert not {tool.name for tool in home.chat.requests[0].tools} & {"search_web", "read_page"}
    assert "switched off" in home.chat.prompt and internet.dialled == []
