from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from tests.device.test_under_systemd import systemd, waiting  # noqa: F401

expect.set_options(timeout=30_000)

HTML = "<img src=x onerror=alert(1)> gnome"


def node(page, name):
    return page.locator(f'[data-node="{name}"]')


def test_a_breakpoint_holds_a_turn_with_the_watchdog_fed_until_its_page_closes(stopped_egg, browse, systemd):  # noqa: F811
    link, name = systemd
    stopped_egg.env |= {"NOTIFY_SOCKET": name, "WATCHDOG_USEC": "400000"}
    egg = stopped_egg.start()
    page = browse(egg)
    page.goto("/tree")
    node(page, "Recall").click()
    expect(page.get_by_role("group", name="Break on")).to_have_count(0)
    page.get_by_role("switch", name="Debug mode").click()
    page.get_by_role("group", name="Break on").get_by_role("button", name="running").click()
    page.get_by_role("button", name="Fail tts").click()
    expect(page.locator("[data-part=tts]")).to_have_attribute("data-state", "backoff")
    node(page, "Tidy").click()
    page.get_by_role("group", name="Force").get_by_role("button", name="running").click()
    expect(node(page, "Tidy")).to_contain_text("forced")
    expect(page.get_by_test_id("debugging")).to_be_visible()

    with ThreadPoolExecutor() as pool:
        asking = pool.submit(egg.ask, "Hello")
        expect(page.get_by_test_id("held")).to_contain_text("“Recall” came to running")
        waiting(link)
        link.settimeout(60)
        assert [link.recv(100) for _ in range(3)] == [b"WATCHDOG=1"] * 3
        assert egg.http.get("/health").status_code == 200 and not asking.done()
        page.get_by_role("button", name="Run to a change").click()
        expect(node(page, "Recall")).to_have_attribute("data-status", "SUCCESS")
        assert not asking.done()
        page.close()
        assert asking.result(60)["outcome"] == "answered"
    assert egg.state()["components"]["tts"]["state"] != "backoff"


def test_debug_mode_lets_go_when_its_connection_goes_silent(egg, browse):
    page = browse(egg, outage=True)
    page.goto("/tree")
    page.get_by_role("switch", name="Debug mode").click()
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_test_id("held")).to_contain_text("you paused it")

    # As when a phone leaves the network: nothing more is sent, and nothing is closed.
    page.evaluate(
        "() => { socket.io.engine.transport.write = socket.io.engine.transport.doClose = () => {}; }"
    )
    assert egg.ask("Hello")["outcome"] == "answered"
    expect(page.get_by_role("switch", name="Debug mode")).not_to_be_checked()


def test_finding_folding_scrubbing_and_forgetting(egg, page):
    turn = egg.ask(HTML)
    page.goto("/tree")
    converse, history = node(page, "Converse"), page.locator("[data-key=history]")
    expect(history).to_contain_text("1 turns")
    expect(page.locator("[data-key=target] [data-role='Written by']")).to_have_text("Choose a target")
    expect(page.locator("[data-key=focused_camera] [data-role='Written by']")).to_contain_text("Reply")
    expect(page.locator("[data-key=chat] .value")).to_have_text("healthy")

    page.get_by_role("button", name="Fold idle").click()
    expect(node(page, "Speak")).to_have_count(0)
    page.get_by_label("Find a node").fill("person fin")
    page.get_by_label("Find a node").press("Enter")
    expect(page.get_by_test_id("node")).to_contain_text("Person finished?")
    node(page, "Person finished?").press("ArrowDown")
    expect(page.get_by_test_id("node")).to_contain_text("Judge")
    page.get_by_role("button", name="Zoom in").click()
    assert page.locator(".tree .window").evaluate("it => it.scrollWidth > it.clientWidth")

    page.get_by_role("button", name=HTML).click()
    expect(converse).not_to_have_attribute("data-status", "FAILURE")
    page.get_by_role("button", name="Step back").click()
    expect(page.locator("[data-machine=Floor] [aria-current=true]")).to_have_text("processing")
    expect(page.locator("[data-machine=Floor] .exit.taken")).to_have_text("accepted → processing")
    expect(converse).to_have_attribute("data-status", "RUNNING")
    expect(history).to_contain_text("0 turns")

    page.get_by_role("slider", name="Time").fill("-600")
    expect(page.locator("[data-part=chat]")).to_have_attribute("data-state", "starting")
    page.get_by_role("button", name="Live").click()
    expect(page.locator("[data-part=chat]")).to_have_attribute("data-state", "healthy")

    page.goto("/")
    page.goto(f"/tree#turn={turn['id']}")
    expect(page.get_by_test_id("when")).to_contain_text("turn: committed → speaking")
    egg.json("memory", "forget", "--matching", "gnome", "--yes")
    expect(page.locator("body")).not_to_contain_text("gnome")
    expect(page.get_by_role("button", name="Live")).to_have_attribute("aria-pressed", "true")
