import json

import numpy as np
import soundfile
from playwright.sync_api import expect

from tests.running import eventually
from tests.shared import shared

expect.set_options(timeout=30_000)


def type_turn(page, text):
    page.get_by_placeholder("Type to Egg").fill(text)
    page.get_by_role("button", name="Send", exact=True).click()


def test_a_typed_turn_makes_converse_run_and_then_succeed(egg, page):
    tree = page.context.browser.new_page()
    tree.goto(f"{egg.url}/?token={egg.token}")
    tree.get_by_role("link", name="Tree").click()
    converse = tree.locator("[data-node=Converse]")
    expect(converse).to_have_attribute("data-status", "FAILURE")
    expect(tree.locator("[data-machine=Floor].in_listening .state_listening")).to_be_visible()

    egg.models.may_reply.clear()
    egg.models.replies = ["It is nearly noon."]
    type_turn(page, "What time is it?")
    expect(converse).to_have_attribute("data-status", "RUNNING")
    expect(tree.locator("[data-machine=Floor].in_processing")).to_be_visible()
    expect(tree.locator("[data-machine=Turn].in_committed")).to_be_visible()

    egg.models.may_reply.set()
    expect(converse).to_have_attribute("data-last-run", "SUCCESS")
    expect(converse).to_contain_text("succeeded")
    expect(tree.locator("[data-machine=Turn].in_answered")).to_be_visible()
    expect(page.get_by_test_id("conversation")).to_contain_text("It is nearly noon.")
    page.wait_for_function("document.querySelector('audio')?.currentTime > 0")  # there is no sound card


def test_the_camera_is_shown_with_what_is_in_view(stopped_egg, browse):
    stopped_egg.configure(cameras=[{"id": "hall", "source": str(shared("data/video/signing-book.mp4"))}])
    page = browse(stopped_egg.start())
    expect(page.get_by_text("hall (in focus): person")).to_be_visible()
    page.wait_for_function("[...document.images].some((image) => image.naturalWidth > 100)")
    expect(page.locator("rect.box").first).to_be_visible()
    stopped_egg.ask("What do you see?")
    assert "on camera hall: 1 person" in stopped_egg.models.prompts[-1]["messages"][-1]["content"]


def test_voice_choices_take_effect_and_survive_a_restart(egg, page):
    page.goto("/voice")
    for label, option in (("Chat model", "other"), ("Language", "de"), ("Microphone gain", "16 times")):
        page.get_by_label(label).click()
        page.get_by_role("option", name=option, exact=True).click()
    eventually(lambda: len(json.loads((egg.data_dir / "preferences.json").read_text())["choices"]) == 3)
    egg.ask("Hello")
    assert egg.models.prompts[-1]["model"] == "other"
    page.close()
    egg.stop()
    settings = egg.json("config", "show")
    assert (settings["asr"]["language"], settings["audio"]["input_gain"]) == ("de", 16)
    egg.start().ask("Hello again")
    assert egg.models.prompts[-1]["model"] == "other"


def test_the_browser_is_microphone_and_loudspeaker(egg, browse, tmp_path):
    speech, rate = soundfile.read(shared("data/speech/cmd-what-time.flac"))
    soundfile.write(wav := tmp_path / "person.wav", np.pad(speech, (2 * rate, 8 * rate)), rate)
    flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    page = browse(egg, *flags, f"--use-file-for-fake-audio-capture={wav}")
    sound = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: sound.append(frame)))
    switch = page.get_by_role("switch", name="Talk through this browser")
    switch.click()
    expect(page.locator("[data-ability=Hear]")).to_have_attribute("data-verdict", "yes")
    expect(page.get_by_test_id("first-check")).to_contain_text("It hears a voice.")
    turn = eventually(egg.turns)[-1]
    assert (turn["source"], turn["heard"], turn["outcome"]) == ("voice", "What time is it?", "answered")
    expect(page.get_by_test_id("conversation")).to_contain_text("Noted.")
    played = np.frombuffer(b"".join(frame for frame in sound if isinstance(frame, bytes)), "<i2")
    assert np.abs(played).max() > 2000

    page.get_by_role("switch", name="Mute").click()
    expect(switch).not_to_be_checked()

    page.goto("/voice")
    expect(page.locator(".timing").first).to_be_visible()
    assert egg.http.get(page.locator("audio").first.get_attribute("src")).content.startswith(b"fLaC")


def test_what_is_forgotten_elsewhere_leaves_open_pages(egg, page):
    egg.ask("The spare key is under the gnome.")
    page.goto("/memory")
    page.get_by_placeholder("Search the memory").fill("spare key")
    expect(page.get_by_test_id("results")).to_contain_text("gnome")
    assert egg.json("memory", "forget", "--matching", "gnome", "--yes")["remaining_traces"] == 0
    expect(page.get_by_test_id("results")).not_to_contain_text("gnome")
    egg.ask("Where is it?")
    assert "gnome" not in str(egg.models.prompts[-1])
