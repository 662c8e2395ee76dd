"""A pretend internet. Whatever is resolved or dialled, the socket reaches the test's own server."""

import contextlib
import socket

from aiohttp import web
from aiohttp.abc import AbstractResolver
from aiohttp.test_utils import RawTestServer

from config.settings import WebSettings
from models.web.public import PublicWeb
from models.web.web import Web

PUBLIC = "93.184.216.34"
# The markup that `ddgs` reads.
RESULTS = """<html><body><div class="result__body"><h2><a href="#">Tides at Oslo café</a></h2>
<a class="result__snippet" href="http://news.test/tides">High water is at <b>noon</b>.</a>
</div></body></html>"""


def page(text):
    return web.Response(
        text=f"<html><body><script>secret()</script><article><p>{text}</p></article></body></html>",
        content_type="text/html",
    )


def redirect(to):
    return web.Response(status=302, headers={"Location": to})


class Internet(AbstractResolver):
    def __init__(self):
        self.names = {}  # each name's addresses, one for each time that it is looked up
        self.pages = {"/html/": lambda: web.Response(text=RESULTS, content_type="text/html")}
        self.dialled, self.requests = [], []

    @contextlib.asynccontextmanager
    async def serving(self):
        async with RawTestServer(self._answer) as self.server:
            self.web = Web(WebSettings(enabled=True), _WithoutTls(self, self._socket))
            yield self

    async def _answer(self, request):
        self.requests.append(request)
        return self.pages.get(request.path, lambda: web.Response(status=404))()

    async def resolve(self, host, port=0, family=socket.AF_INET):
        address = self.names[host].pop(0) if host in self.names else PUBLIC
        return [{"hostname": host, "host": address, "port": port, "family": family, "proto": 0, "flags": 0}]

    async def close(self):
        pass

    def _socket(self, *_):
        internet = self

        class Diverted(socket.socket):
            def connect(self, address):
                internet.dialled.append(address[0])
                super().connect((internet.server.host, internet.server.port))

        return Diverted()


class _WithoutTls(PublicWeb):
    async def get(self, url, query=None):
        return await super().get(url.replace("https://", "http://", 1), query)
