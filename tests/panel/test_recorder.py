import json

import numpy as np
import soundfile
from playwright.sync_api import expect

from tests.running import eventually
from tests.shared import shared

MARKUP = "The key is <b>under</b> the gnome."


def test_a_minute_saved_in_the_panel_replays_identically(egg, browse, tmp_path):
    speech, rate = soundfile.read(shared("data/speech/cmd-what-time.flac"))
    soundfile.write(wav := tmp_path / "person.wav", np.pad(speech, (rate, 3 * rate)), rate)
    flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    page = browse(egg, *flags, f"--use-file-for-fake-audio-capture={wav}%noloop")
    egg.models.replies = ["Noted.", "It is noon. Time for lunch."]
    egg.ask(MARKUP)
    page.get_by_role("switch", name="Talk through this browser").click()
    eventually(lambda: any(turn["source"] == "voice" for turn in egg.turns()))
    egg.ask("Where is the key?")

    page.goto("/voice")
    page.get_by_role("button", name="Why?").first.click(timeout=60_000)
    why = page.get_by_test_id("why")
    for shown in (MARKUP, "speak reply: done", "Recall", "turn: committed → speaking", "first token"):
        expect(why).to_contain_text(shown)
    page.get_by_role("button", name="Close").click()

    page.get_by_role("button", name="Save the last minute").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    turns = egg.turns()[::-1]
    replayed = egg.cli("replay", "--recording", file, "--json")
    assert replayed.returncode == 0, replayed.stderr
    events = list(map(json.loads, replayed.stdout.splitlines()))
    spoken = [event["text"] for event in events if event["type"] == "spoke"]
    assert spoken == [turn["reply"] for turn in turns if turn["reply"]]
    assert events[-1]["identical"] and events[-1]["turns"] >= 1

    page.get_by_role("button", name="Why?").first.click()
    expect(why).to_be_visible()
    egg.json("memory", "forget", "--matching", "gnome", "--yes")
    expect(why).to_have_count(0)
    expect(page.get_by_role("link", name="Download")).to_have_count(0)
