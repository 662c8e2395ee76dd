import pytest

from config.editing import ChangedMeanwhile, Invalid, SettingsFile
from config.faults import Fault
from config.preferences import Preferences
from config.schema import entries, value_at
from config.secrets import hide_in_url, restore_secrets
from config.settings import Settings
from controller import reconfiguring
from models import weights
from ui.settings import fields

MINE = """\
# The hall's Egg.
audio:
    input: 'default'  # the USB one
    input_gain: 4

# Cameras
cameras:
- id: door  # outside
  source: "rtsp://ana:s3cret@127.0.0.1/a?token=t0ken&channel=2"
# The old one.
- id: shed
  source: /dev/video2

# Speech
asr: {language: de}
tts:
    # voice: john
"""


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "egg.yaml").write_text(MINE)
    return path


@pytest.mark.parametrize(
    ("edits", "before", "after"),
    [
        ({("audio", "input_gain"): 16}, "gain: 4", "gain: 16"),
        ({("audio", "input"): "surround"}, "'default'  #", "'surround' #"),
        ({("audio", "output"): "none"}, "gain: 4\n", "gain: 4\n    output: none\n"),
        ({("asr", "language"): "no"}, "de}", '"no"}'),
        ({("tts", "voice"): "cori"}, "tts:\n", "tts:\n    voice: cori\n"),
        ({("dreams", "interval_seconds"): [5, 9]}, "john\n", "john\ndreams:\n    interval_seconds: [5, 9]\n"),
        ({("cameras", "shed"): None}, "- id: shed\n  source: /dev/video2\n", ""),
        (
            {("cameras", "shed", "id"): "barn", ("cameras", "shed", "source"): "x"},
            "shed\n  source: /dev/video2",
            "barn\n  source: x",
        ),
        (
            {("cameras", "new", "id"): "yard", ("cameras", "new", "source"): "y"},
            "video2\n",
            "video2\n- id: yard\n  source: y\n",
        ),
    ],
)
def test_only_the_edited_lines_change(path, edits, before, after):
    SettingsFile(path).save(edits)
    assert path.read_text() == MINE.replace(before, after)


def test_comments_outlast_every_camera(path):
    assert (
        SettingsFile(path).save({("cameras", "door"): None, ("cameras", "shed"): None}).settings.cameras == ()
    )
    assert all(comment in path.read_text() for comment in ("# Cameras", "# The old one.", "# Speech"))


@pytest.mark.parametrize(
    "text", ["", "# Nothing yet.", "---\n# Nothing yet.\n", '{"data_dir": "/tmp/egg"}', None]
)
def test_a_file_that_is_empty_or_json_or_missing(tmp_path, text):
    path = tmp_path / "egg" / "config.yaml"
    if text is not None:
        path.parent.mkdir()
        path.write_text(text)
    assert SettingsFile(path).save({("device_name",): "10"}).settings.device_name == "10"
    assert ("# Nothing yet." in path.read_text()) == ("#" in (text or ""))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_linked_file_from_windows_stays_both(path, encoding):
    path.write_bytes(MINE.replace("\n", "\r\n").encode(encoding))
    (link := path.with_name("link.yaml")).symlink_to(path)
    SettingsFile(link).save({("audio", "input_gain"): 2})
    assert path.read_bytes().decode() == MINE.replace("gain: 4", "gain: 2").replace("\n", "\r\n")


def test_a_secret_stays_when_the_address_around_it_changes(path):
    file, key = SettingsFile(path), ("cameras", "door", "source")
    shown = hide_in_url(value_at(file.settings, key))
    assert shown == "rtsp://***@127.0.0.1/a?token=***&channel=***"
    saved = file.save({key: shown.replace(".1/", ".2/").replace("channel=***", "channel=3")})
    assert value_at(saved.settings, key) == "rtsp://ana:s3cret@127.0.0.2/a?token=t0ken&channel=3"
    with pytest.raises(Invalid, match="type it out"):
        saved.save({("cameras", "shed", "source"): shown})
    assert hide_in_url("rtsp://ana:two w@rds@127.0.0.1/a") == "rtsp://***@127.0.0.1/a"


@pytest.mark.parametrize(
    ("rest", "shown"),
    [
        ("cam:554/user=ana_password=s3_cret_channel=1_stream=0.sdp", "cam:554/user=***"),
        ("cam/user=ana&password=s3cret&channel=1", "cam/user=***&password=***&channel=***"),
        ("ana:s3cret@cam/live;pwd=s3/cret", "***@cam/live;pwd=***"),
        ("cam/user=ana_password=s3@cret_channel=1", "***"),
        ("cam/a?password=s3@cret", "***"),
        ("cam/Streaming/Channels/101", "cam/Streaming/Channels/101"),
    ],
)
def test_a_secret_in_the_path_is_hidden_and_put_back(rest, shown):
    assert hide_in_url(f"rtsp://{rest}") == f"rtsp://{shown}"
    assert restore_secrets(f"rtsps://{shown}", f"rtsp://{rest}") == f"rtsps://{rest}"


def test_an_edit_made_meanwhile_is_kept_and_never_undone(path):
    file = SettingsFile(path)
    path.write_text(theirs := MINE.replace("gain: 4", "gain: 6  # louder").replace("id: shed", "id: hut"))
    for edits in ({("audio", "input_gain"): 9}, {("cameras", "shed", "source"): "x"}):
        with pytest.raises(ChangedMeanwhile):
            file.save({("asr", "language"): "fr"} | edits)
    assert path.read_text() == theirs
    file.save({("asr", "language"): "fr"})
    assert path.read_text() == theirs.replace("de}", "fr}")


def test_what_is_wrong_is_named_by_key_and_not_written(path):
    edits = {("audio", "input_gain"): "loud", ("cameras", "shed", "id"): "a b", ("chat", "backend"): "openai"}
    with pytest.raises(Invalid) as refusal:
        SettingsFile(path).save(edits)
    assert set(refusal.value.problems) == {("audio", "input_gain"), ("cameras", "shed", "id"), ("chat",)}
    assert path.read_text() == MINE


def test_a_change_that_an_anchor_would_spread_is_refused(path):
    path.write_text(text := "chat: &both {timeout_seconds: 9}\ntts: *both\n")
    with pytest.raises(Fault, match="anchors"):
        SettingsFile(path).save({("chat", "timeout_seconds"): 5})
    assert path.read_text() == text


@pytest.mark.parametrize("text", ["", "profile: egg"])
def test_every_key_comes_back_from_its_control_unchanged(path, text):
    path.write_text(text)
    file = SettingsFile(path)
    edits = {
        entry.key: fields.meant(entry, fields.shown(entry, value_at(file.settings, entry.key)))
        for entry in entries()
        if entry.key[0] != "cameras"
    }
    assert file.save(edits).settings == file.settings


def test_an_overruled_choice_does_not_come_back():
    john, cori = (Settings(tts={"voice": voice}) for voice in ("john", "cori"))
    chosen = Preferences().choosing(john, "tts", "voice", "ljspeech")
    assert chosen.yielding([("audio", "input")], john) == chosen
    assert chosen.yielding([("tts", "voice")], john).over(john) == john
    assert chosen.yielding([], cori).over(john) == john


def test_what_needs_a_download_or_a_restart_is_not_taken_up(monkeypatch):
    monkeypatch.setattr(weights, "is_present", lambda name: False)
    running = Settings(tts={"backend": "builtin"})
    wanted = Settings(
        tts={"backend": "builtin", "voice": "cori"}, audio={"input_gain": 2}, device_name="hall"
    )
    assert reconfiguring.taken_up(running, wanted) == Settings(
        tts={"backend": "builtin"}, audio={"input_gain": 2}
    )
