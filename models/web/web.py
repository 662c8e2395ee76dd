"""Searching and reading. All that comes back was written by strangers.

The libraries take a second to import, so that happens at first use, and off the control loop.
"""

from __future__ import annotations

import asyncio
import importlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import httpx

from config.faults import Fault
from config.settings import WebSettings

from ..remote import wire
from ..remote.omnius import Omnius

if TYPE_CHECKING:
    from .public import Fetched, PublicWeb

RESULTS = 4
QUERY_CHARACTERS = 300
SUMMARY_CHARACTERS = 300
URL_CHARACTERS = 300
PAGE_CHARACTERS = 5000
_LINK_LINE = re.compile(r"^[ \t]*URL:[ \t]*(\S+).*$", re.MULTILINE)


@dataclass(frozen=True)
class Findings:
    text: str  # titles, links and summaries
    urls: tuple[str, ...]


class Web:
    def __init__(self, settings: WebSettings, public: PublicWeb | None = None) -> None:
        self._settings = settings
        self._public = public

    @property
    def enabled(self) -> bool:
        return self._settings.enabled

    async def search(self, query: str) -> Findings:
        self._check_enabled()
        search = self._ask_omnius if self._settings.backend == "omnius" else self._ask_duckduckgo
        text = await search(query[:QUERY_CHARACTERS])
        return Findings(text[:PAGE_CHARACTERS], tuple(_LINK_LINE.findall(text)[:RESULTS]))

    async def read(self, url: str) -> str:
        """Never through Omnius, whose redirects and connections cannot be checked from here."""
        self._check_enabled()
        if not (text := await asyncio.to_thread(_main_text, await self._get(url))):
            raise Fault("The page has no text to read", "try another page")
        return " ".join(text.split())[:PAGE_CHARACTERS]

    def _check_enabled(self) -> None:
        if not self.enabled:
            raise Fault("The web is switched off", "set web.enabled to true")

    async def _get(self, url: str, query: Mapping[str, str] | None = None) -> Fetched:
        if not self._public:
            module = await asyncio.to_thread(importlib.import_module, ".public", __package__)
            self._public = module.PublicWeb()
        return await self._public.get(url, query)

    async def _ask_duckduckgo(self, query: str) -> str:
        """`ddgs` knows the request and the markup. The connection is ours, so that it is checked."""
        engine = await asyncio.to_thread(_duckduckgo)
        page = await self._get(engine.search_url, engine.build_payload(query, "wt-wt", "moderate", None))
        if page.status != 200 or not page.text.strip():
            raise Fault("DuckDuckGo turned the search away", "try again later")
        found = engine.post_extract_results(await asyncio.to_thread(engine.extract_results, page.text))
        linked = [each for each in found if 0 < len(each.href) <= URL_CHARACTERS][:RESULTS]
        return "\n".join(
            f"- {each.title[:100]}: {each.body[:SUMMARY_CHARACTERS]}\nURL: {each.href}" for each in linked
        )

    async def _ask_omnius(self, query: str) -> str:
        def parse(response: httpx.Response) -> str:
            return wire.as_text(omnius.tool_result(response.json(), "search the web")["output"])

        arguments = {"query": query, "num_results": RESULTS, "provider": "duckduckgo"}
        async with Omnius(self._settings) as omnius:
            path = "v1/tools/web_search/call"
            return await omnius.service.request("POST", path, parse, json={"args": arguments})


def _duckduckgo() -> Any:
    from ddgs.engines.duckduckgo import Duckduckgo

    return Duckduckgo()


def _main_text(page: Fetched) -> str | None:
    import trafilatura

    if page.content_type == "text/plain":
        return page.text if isinstance(page.text, str) else page.text.decode(errors="replace")
    return trafilatura.extract(page.text, include_comments=False, fast=True)
