import base64
import json

import PIL.Image

from controller.capabilities import REQUESTS
from tests.looks.photo_room import picture
from tests.panel.conftest import browse  # noqa: F401
from tests.running import eventually
from tests.shared import shared

DROP = """([bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], "kite.jpg"));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def test_a_photo_asked_about_alone_is_retried_on_a_running_controller(stopped_egg):
    egg, exif = stopped_egg, PIL.Image.Exif()
    exif.get_ifd(0x8825)[0x1C] = "Secret Street"
    photo = egg.folder / "my kite.JPG"
    photo.write_bytes(picture(exif=exif).ljust(25 << 20, b"\0"))
    egg.models.replies = [""]
    failed = egg.cli("ask", "--image", photo)
    assert failed.returncode == 1 and "--retry" in failed.stderr
    [sent] = egg.models.shown
    assert b"Secret Street" in photo.read_bytes() and b"Secret" not in base64.b64decode(
        sent.partition(",")[2]
    )

    photo.rename(photo := egg.folder / "moved")
    egg.start()
    [request] = egg.json("ask", "--pending")["pending"]
    turn = egg.json("ask", "--retry", request["id"])
    assert (turn["heard"], turn["outcome"], len(egg.models.shown)) == (
        "What is in this photo?",
        "answered",
        1,
    )

    (egg.folder / "blue.webp").write_bytes(picture("blue", kind="WEBP"))
    turn = egg.json("ask", "Which is nicer?", "--image", photo, "--image", "blue.webp")
    assert (turn["heard"], turn["stored"], len(egg.models.shown)) == ("Which is nicer?", True, 3)
    assert "base64" not in json.dumps(egg.models.prompts)

    missing = egg.cli("ask", "--image", "nothing.jpg")
    assert missing.returncode == 2 and "Cannot read nothing.jpg" in missing.stderr
    for form in (
        {"data": {"image": str(photo)}},
        {"files": [("image", picture())] * 5},
        {"files": {"image": b"x"}},
    ):
        assert egg.http.post("/api/photos", **form).status_code == 422
    assert egg.http.get("/api/photos/pending").json() == []


def test_capabilities_reports_each_choice_and_runs_only_the_right_ones(stopped_egg):
    egg = stopped_egg
    look, search, disk, memory, greeting, _ = REQUESTS
    egg.models.calls = {
        look: ("look", {"question": "What colour?"}),
        search: ("search_web", {"query": "weather"}),
        disk: ("diagnose", {"check": "disk"}),
        memory: ("search_memory", {"query": "dentist"}),
        greeting: ("remember", {"fact": "It is morning"}),
    }
    checked = egg.cli("capabilities", "--execute-tools", "--json")
    trials = json.loads(checked.stdout)["trials"]
    assert checked.returncode == 1 and [trial["passed"] for trial in trials] == [True] * 4 + [False, True]
    assert [trial["execution"] for trial in trials] == ["refused", "refused", "done", "done", None, None]
    assert "GB free" in trials[2]["result"]


def test_dropping_a_photo_on_the_panel_and_retrying_it(egg, browse):  # noqa: F811
    page = browse(egg)
    egg.models.replies = ["", "It is a kite."]
    page.get_by_label("Type to Egg").fill("What is <i>this</i>?")
    page.evaluate(DROP, [list(picture())])
    pending = page.get_by_test_id("pending-photos")
    pending.get_by_text("What is <i>this</i>?").wait_for()
    pending.get_by_role("button", name="Retry").click()
    page.get_by_text("It is a kite.").wait_for()
    pending.wait_for(state="hidden")
    page.wait_for_function("document.querySelector('.thread .thumbnails img')?.naturalWidth == 60")
    assert len(egg.models.shown) == 1 and page.get_by_label("Type to Egg").input_value() == ""

    with page.expect_file_chooser() as chooser:
        page.get_by_label("Send a photo").click()
    chooser.value.set_files(shared("data/text/scenetext01.jpg"))
    eventually(lambda: len(egg.turns()) == 3)
