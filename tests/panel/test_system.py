"""One served controller: its System page, its metrics, and its will at the broker."""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor

import httpx
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from tests.home.conftest import broker  # noqa: F401
from tests.waiting import until

expect.set_options(timeout=60_000)


def test_the_system_page(stopped_egg, browse, broker):  # noqa: F811
    stopped_egg.configure(
        device_name="kitchen",
        mqtt={"url": broker.start().url},
        audio={"input": "hw:CARD=Gone", "output": "none"},
    )
    egg = stopped_egg.start()
    page = browse(egg)
    page.goto("/")
    expect(page.locator(".health")).to_contain_text("speech recogniser")
    expect(page.locator(".health")).not_to_contain_text(re.compile(r"asr|tts"))
    assert {"asr", "tts"} <= egg.state()["components"].keys()
    page.goto("/system")
    expect(page.get_by_test_id("faults")).to_contain_text("audio.input")
    expect(page.get_by_test_id("audit")).to_contain_text("SQLite finds no damage")
    first_audit = page.get_by_text("As of").inner_text()
    page.reload()
    expect(page.get_by_text("As of")).to_have_text(first_audit)
    expect(page.get_by_test_id("links")).to_contain_text("under egg/kitchen")
    for name in ("echo", "speech", "dsp", "camera", "tensorrt"):
        page.get_by_role("checkbox", name=name, exact=True).click()
    page.get_by_role("button", name="Run the tests").click()
    expect(page.get_by_test_id("hwtest")).to_contain_text("0 passed, 3 failed, 1 skipped")
    expect(page.get_by_test_id("hwtest")).to_contain_text("plug it in")
    expect(page.get_by_role("figure", name="Parts with a fault").locator(".now")).to_have_text("1")
    assert page.get_by_role("figure", name="CPU").locator("path").get_attribute("d")
    junit = egg.http.get(page.get_by_role("link", name="JUnit report").get_attribute("href")).text
    assert "plug it in" in junit and "Traceback" not in junit

    egg.ask("The safe code is 4711")
    assert httpx.get(f"{egg.url}/metrics", trust_env=False).status_code == 401
    text = egg.http.get("/metrics").text
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["egg_turns_total", "answered", "typed"] == 1 and "4711" not in json.dumps(list(samples))
    assert samples["egg_turn_stage_seconds_count", "typed", "first_token"] == 1
    assert samples["egg_component_state", "mqtt", "healthy"] == 1

    async def the_will_is_read():
        async with broker.watched() as client:
            await until(lambda: client.last.get("egg/kitchen/availability") == "online")
            egg.process.kill()
            await until(lambda: client.last["egg/kitchen/availability"] == "offline")

    page.close()
    with ThreadPoolExecutor() as beside_playwright:
        beside_playwright.submit(asyncio.run, the_will_is_read()).result()
    egg.process.wait()
