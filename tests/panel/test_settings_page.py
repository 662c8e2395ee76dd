import base64
import json
import socket
import ssl
from datetime import datetime, timedelta, timezone

import cv2
import httpx
import numpy as np
import pytest
import yaml
from playwright.sync_api import expect

from config.faults import Fault
from config.loading import load_settings
from config.panel import TlsSettings
from config.settings import Settings
from tests.running import eventually
from ui import tls
from ui.host import CODE_SECONDS, Host

expect.set_options(timeout=30_000)

LOOPBACK_TLS = {"enabled": True, "host": "127.0.0.1", "port": 0, "name": "egg.test"}


def field(page, key):
    page.get_by_placeholder("Find a setting").fill(key)
    return page.get_by_label(key, exact=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def save(page):
    press(page, "Save")
    expect(page.get_by_test_id("unsaved")).to_be_hidden()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def test_settings_are_checked_saved_and_applied(stopped_egg, browse):
    egg = stopped_egg
    egg.config.write_text("# Mine.\n" + yaml.safe_dump(egg.settings))
    page = browse(egg.start())
    page.goto("/voice")
    page.get_by_label("Chat model").click()
    page.get_by_role("option", name="other", exact=True).click()
    eventually((egg.data_dir / "preferences.json").exists)
    with egg.config.open("a") as file:
        file.write("cameras:\n- {id: door, source: 'rtsp://ana:s3cret@127.0.0.1/a'}\n")
    sent = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: sent.append(frame)))
    sent.append(page.goto("/settings?open=cameras").text())
    expect(page.get_by_test_id("waiting")).to_have_text("Waiting for a restart: cameras.")

    page.get_by_label("cameras.door.source").fill("rtsp://***@127.0.0.1/b")
    field(page, "audio.input_gain").fill("500")
    expect(page.get_by_role("alert").filter(has_text="less than or equal to 100")).to_be_visible()
    expect(page.get_by_role("button", name="Save")).to_be_disabled()
    field(page, "audio.input_gain").fill("5")
    expect(field(page, "chat.model")).to_have_value("other")
    expect(page.get_by_text("the file says m.")).to_be_visible()
    field(page, "chat.model").fill("m")
    with egg.config.open("a") as file:
        file.write("device_name: hall  # by hand\n")
    save(page)

    saved, text = load_settings(egg.config), egg.config.read_text()
    assert (saved.audio.input_gain, saved.cameras[0].source) == (5, "rtsp://ana:s3cret@127.0.0.1/b")
    assert text.startswith("# Mine.\n") and text.endswith("device_name: hall  # by hand\n")
    expect(page.get_by_test_id("waiting")).to_have_text("Waiting for a restart: device_name, cameras.")
    egg.ask("Hello")
    assert egg.models.prompts[-1]["model"] == "m"
    assert json.loads((egg.data_dir / "preferences.json").read_text())["choices"] == []

    field(page, "audio.output").fill("null")  # ALSA's own, which needs no card
    save(page)
    eventually(lambda: egg.state()["components"]["loudspeaker"]["state"] == "healthy")

    field(page, "audio.input_gain").fill("6")
    egg.config.write_text(theirs := egg.config.read_text().replace("input_gain: 5", "input_gain: 7"))
    press(page, "Save")
    expect(page.get_by_text("audio.input_gain changed in the file meanwhile")).to_be_visible()
    assert egg.config.read_text() == theirs
    press(page, "Discard")
    expect(field(page, "audio.input_gain")).to_have_value("7")

    field(page, "panel.port").fill(str(httpx.URL(egg.models.url).port))
    press(page, "Save")
    expect(page.get_by_text("The panel cannot listen on port")).to_be_visible()
    press(page, "Discard")

    page.get_by_placeholder("Find a setting").fill("")
    press(page, "Remove door")
    press(page, "Add a camera")
    page.get_by_label("cameras.new 1.id").fill("shed")
    page.get_by_label("cameras.new 1.source").fill("shed.mp4")
    press(page, "Save")
    expect(page.get_by_text("Remove door?")).to_be_visible()
    assert egg.config.read_text() == theirs
    press(page, "Remove")
    expect(page.get_by_label("cameras.shed.source")).to_have_value("shed.mp4")
    assert [camera.id for camera in load_settings(egg.config).cameras] == ["shed"]
    assert "***@" in str(sent) and "s3cret" not in str(sent)


def test_after_a_restart_the_page_comes_back_and_a_code_signs_a_phone_in(stopped_egg, browse):
    egg = stopped_egg
    egg.configure(panel={"port": free_port(), "tls": LOOPBACK_TLS | {"enabled": False}})
    page = browse(
        egg.start(), "--host-resolver-rules=MAP egg.test 127.0.0.1", "--no-proxy-server", outage=True
    )
    page.goto("/settings")
    field(page, "panel.tls.enabled").click()
    save(page)
    expect(page.get_by_test_id("waiting")).to_have_text("Waiting for a restart: panel.tls.enabled.")
    press(page, "Restart")
    press(page, "Restart now")
    page.get_by_role("button", name="Sign a phone in").wait_for(timeout=200_000)
    page.wait_for_function("window.did_handshake")
    press(page, "Sign a phone in")

    png = base64.b64decode(page.locator(".qr").get_attribute("src").partition(",")[2])
    picture = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
    link = cv2.QRCodeDetectorAruco().detectAndDecode(picture)[0]
    assert link.startswith("https://egg.test:") and egg.token not in link
    phone = page.context.browser.new_page(ignore_https_errors=True, viewport={"width": 390, "height": 800})
    phone.goto(link)
    phone.wait_for_function("window.did_handshake")
    phone.get_by_role("switch", name="Mute").click()
    expect(page.get_by_test_id("floor")).to_have_text("muted")
    expect(page.get_by_text("That code is used up.")).to_be_visible()
    assert [(cookie["secure"], cookie["httpOnly"]) for cookie in phone.context.cookies()] == [(True, True)]

    trust = ssl.create_default_context(cafile=egg.data_dir / tls.OWN_FILE)
    address = httpx.URL(link).copy_with(host="127.0.0.1")
    with httpx.Client(verify=trust, trust_env=False) as stranger:

        def status(url, **headers):
            return stranger.get(url, headers=headers, extensions={"sni_hostname": "egg.test"}).status_code

        state, bearer = address.copy_with(raw_path=b"/api/state"), f"Bearer {egg.token}"
        assert (status(address), status(state), status(state, Authorization=bearer)) == (401, 401, 200)
        for foreign in ({"Host": "other.test"}, {"Origin": f"http://127.0.0.1:{address.port}"}):
            assert status(state, Authorization=bearer, **foreign) == 403
    assert egg.http.get("/api/state", headers={"Host": "egg.test"}).status_code == 403


def test_a_code_ends_when_it_is_used_replaced_or_old(tmp_path):
    now = 0
    host = Host(tmp_path, Settings(), lambda: now)
    replaced, code = host.new_code(), host.new_code()
    assert [host.redeem(each) for each in (replaced, "", "ö", code, code, "")] == [0, 0, 0, 1, 0, 0]
    code, now = host.new_code(), CODE_SECONDS
    assert not host.redeem(code)


def test_its_own_certificate_is_kept_until_it_no_longer_fits(tmp_path):
    def made(days, *names):
        now = datetime(2025, 1, 1, tzinfo=timezone.utc) + timedelta(days)
        return tls.own_certificate(tmp_path / "panel.pem", names, now).read_bytes()

    assert made(0, "127.0.0.1") == made(700, "127.0.0.1") != made(750, "127.0.0.1") != made(750, "127.0.0.2")


def test_a_certificate_of_your_own_needs_its_key(tmp_path):
    now = datetime.now(timezone.utc)
    mine, other = (tls.own_certificate(tmp_path / name, ("egg.test",), now) for name in "ab")
    with tls.opened(TlsSettings(**LOOPBACK_TLS, certificate=mine), tmp_path) as (served, _):
        assert served.certificate == mine and not (tmp_path / tls.OWN_FILE).exists()
    for wrong in ({"certificate": mine, "key": other}, {"certificate": tmp_path / "gone"}):
        with (
            pytest.raises(Fault, match="matching"),
            tls.opened(TlsSettings(**LOOPBACK_TLS, **wrong), tmp_path),
        ):
            pass


def test_the_private_zones_and_the_mute_follow_to_a_new_data_directory(stopped_egg, browse):
    egg, moved = stopped_egg, stopped_egg.folder / "moved"
    egg.data_dir.mkdir(exist_ok=True)
    bed = '[{"camera": "attic", "name": "bed", "box": [0, 0, 1, 1], "private": true}]'
    (egg.data_dir / "zones.json").write_text(bed)
    (egg.data_dir / "preferences.json").write_text('{"muted": true}')
    page = browse(egg.start())
    page.goto("/settings")
    field(page, "data_dir").fill(str(moved))
    save(page)
    assert (moved / "zones.json").read_text() == bed
    assert json.loads((moved / "preferences.json").read_text())["muted"]
