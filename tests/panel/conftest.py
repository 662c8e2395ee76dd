import contextlib
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
REFUSED = re.compile("net::ERR_|WebSocket")  # as the browser says while the panel restarts


@pytest.fixture
def browse():
    """Opens a signed-in page. A console error, or a request that leaves the panel, fails the test."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    problems = []
    with sync_playwright() as playwright, contextlib.ExitStack() as browsers:

        def browse(egg, *flags, outage=False):
            def logged(message):
                if message.type == "error" and not (outage and REFUSED.search(message.text)):
                    problems.append(message.text)

            browser = playwright.chromium.launch(executable_path=chromium, args=[*QUIET, *flags])
            browsers.callback(browser.close)
            page = browser.new_page(viewport={"width": 1360, "height": 860}, base_url=egg.url)
            ours = (egg.url, "data:", "blob:")
            page.on("console", logged)
            page.on("pageerror", lambda error: problems.append(str(error)))
            page.on("request", lambda request: request.url.startswith(ours) or problems.append(request.url))
            go = page.goto

            def go_and_wait(path):
                """A page is sent before it is drawn, and until then a click can be lost."""
                response = go(path)
                page.wait_for_function("window.did_handshake && document.querySelector('[data-drawn]')")
                return response

            page.goto = go_and_wait
            page.goto(f"/?token={egg.token}")
            return page

        yield browse
    assert problems == []


@pytest.fixture
def page(egg, browse):
    return browse(egg)
