"""`why`, `trace`, `evaluate` and `replay --recording`, as a person runs them."""

import gzip
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from config.faults import Fault, UsageFault
from tests.shared import shared
from tools.cli import app

FIXTURES = Path(__file__).parents[1] / "fixtures"
BASELINE = FIXTURES / "traces" / "baseline.json"
RECORDING = FIXTURES / "recordings" / "barge-in.jsonl.gz"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def evaluated(file, trace=None):
    if trace is not None:
        file.write_text(json.dumps(trace))
    result = run("evaluate", "--trace", file, "--json")
    return result.exit_code, json.loads(result.stdout)


def test_why_is_the_same_with_and_without_a_controller_and_trace_samples_one(stopped_egg, tmp_path):
    egg, config = stopped_egg, ("--config", stopped_egg.config)
    with pytest.raises(Fault, match="No decision"):
        run(*config, "why")
    with pytest.raises(Fault, match="No controller is running"):
        run(*config, "trace", "--seconds", 1)
    first = egg.start().ask("The key is under the \x1b[31mgnome.")
    egg.ask("Where is the key?")

    live = [json.loads(run(*config, "why", *turn, "--json").stdout) for turn in ([], [first["id"]])]
    assert [why["heard"] for why in live] == ["Where is the key?", first["heard"]]
    assert all(live[0][key] for key in ("path", "transitions", "gate", "evidence", "timings_ms"))
    with pytest.raises(Fault, match="No turn with that id"):
        run(*config, "why", "nothing")

    run("trace", "--url", f"{egg.url}/?token={egg.token}", "--seconds", 0.2, "--out", tmp_path / "trace.json")
    sampled = json.loads((tmp_path / "trace.json").read_text())
    assert [sample["outcomes"] for sample in sampled["samples"]] == [{"answered": 2}] * 2
    code, report = evaluated(tmp_path / "trace.json")
    assert (code, report["status"]) == (0, "not measured")
    assert report["runtime"]["peak_ram_mb"] > 20

    egg.stop()
    assert [json.loads(run(*config, "why", *turn, "--json").stdout) for turn in ([], [first["id"]])] == live
    printed = run(*config, "why").stdout
    assert "speak reply: done" in printed and "gnome" in printed and "\x1b" not in printed


def test_the_example_trace_passes_every_gate():
    code, report = evaluated(BASELINE)
    assert (code, report["status"], len(report["gates"]), report["not_measured"]) == (0, "pass", 10, [])
    assert "pass: 10 of 10 gates passed" in run("evaluate", "--trace", BASELINE).stdout


def test_a_section_with_no_data_neither_passes_nor_fails(tmp_path):
    trace = {"event_boundaries": {"expected": []}, "interactions": [{"directed": True, "spoken": True}]}
    code, report = evaluated(tmp_path / "trace.json", trace)
    assert (code, report["status"], report["gates"]) == (0, "pass", {"unsolicited_speech_rate": True})
    assert report["event_boundaries"]["status"] == report["retrieval"]["status"] == "not measured"
    assert report["interaction"]["correction_retention"] is None
    assert evaluated(tmp_path / "trace.json", {})[1]["status"] == "not measured"


def test_each_metric_on_a_trace_that_fails(tmp_path):
    people = [("ann", "p1"), ("bob", "p1"), ("bob", "p2"), ("cy", "p3"), ("di", None)]
    trace = {
        "event_boundaries": {
            "expected": [1, 5, 9],
            "predicted": [5.2, 5.1, 1.5, 20],
            "static_event_count": 10,
        },
        "identity": [{"truth_id": t, "predicted_id": p, "confirmed": True} for t, p in people],
        "retrieval": [
            {"relevant_ids": [1, 2], "hits": [{"owner_id": "1", "provenance": ["v"]}], "latency_ms": 30},
            {"relevant_ids": [3], "hits": [{"owner_id": 1, "provenance": []}], "latency_ms": 10},
            {"latency_ms": 20},
        ],
        "interactions": [
            {"directed": True, "spoken": True, "response": "Noted.", "correction_required": True},
            {"spoken": True, "response": "noted!"},
            {},
        ],
        "object_learning": [{"expected_label": "cup", "recalled_label": "mug"}, {"mask_checksum": "a"}],
        "asr": [{"accepted": True, "vad": True, "rms": "loud", "evidence_id": "a"}, {"vad": True}, {}],
        "runtime": [{"camera_fps": 1, "ram_mb": 5, "db_bytes": 10}, {"camera_fps": 2, "db_bytes": 40}],
    }
    code, report = evaluated(tmp_path / "trace.json", trace)

    assert (code, report["status"], list(report["gates"].values())) == (1, "fail", [False] * 10)
    assert {name: list(report[name].values())[1:] for name in list(report)[1:8]} == {
        "event_boundaries": [0.5, 0.6667, 0.5714, 2],
        "identity": [0.3333, 0.3333, 0.8],
        "retrieval": [0.5, 0.3333, 20, 30],
        "interaction": [0.3333, 0.5, 0.5, 0],
        "object_learning": [0, 0.5],
        "asr": [0, 0.5],
        "runtime": [1.5, None, None, 5, 30, None],
    }


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ('{"identity": [}', "not JSON .* column 15"),
        ("[]", "should be an object"),
        ('{"interaction": []}', "the nearest is 'interactions'"),
        ('{"thresholds": {"speed": 1}}', "thresholds.speed"),
        ('{"event_boundaries": {"expected": [1, NaN]}}', "event_boundaries.expected.1"),
    ],
)
def test_a_wrong_trace_is_refused_with_the_place(tmp_path, content, told):
    (file := tmp_path / "trace.json").write_text(content)
    with pytest.raises(UsageFault, match=told):
        run("evaluate", "--trace", file)


def test_a_recording_and_its_labels_make_a_trace(tmp_path):
    trace, labels = tmp_path / "trace.json", FIXTURES / "recordings" / "barge-in.labels.json"
    assert run("replay", "--recording", RECORDING, "--labels", labels, "--trace", trace).exit_code == 0

    written = json.loads(trace.read_text())
    assert [(row["directed"], row["spoken"]) for row in written["interactions"]] == [
        (True, True),
        (False, False),
        (True, True),
    ]
    code, report = evaluated(trace)
    measured = ["boundary_f1", "false_merge_rate", "unsolicited_speech_rate", "asr_grounding"]
    assert (code, list(report["gates"])) == (0, measured)

    (labels := tmp_path / "labels.json").write_text('{"speech": []}')
    run("replay", "--recording", RECORDING, "--labels", labels, "--trace", trace)
    code, report = evaluated(trace)
    assert (code, report["interaction"]["unsolicited_speech_rate"]) == (1, 1)


def test_a_sound_file_makes_a_trace_too(stopped_egg, tmp_path):
    (labels := tmp_path / "labels.json").write_text('{"speech": [{"start": 0, "end": 2, "directed": true}]}')
    sound, trace = shared("data/speech/cmd-what-time.flac"), tmp_path / "trace.json"
    result = stopped_egg.cli("replay", "--audio", sound, "--labels", labels, "--trace", trace)
    assert result.returncode == 0, result.stderr
    assert [row["response"] for row in json.loads(trace.read_text())["interactions"]] == ["Noted."]
    assert evaluated(trace)[1]["gates"] == {"unsolicited_speech_rate": True, "asr_grounding": True}


def test_a_difference_fails_the_command_and_says_where(tmp_path):
    changed = gzip.decompress(RECORDING.read_bytes()).replace(b'"value":"Very well."', b'"value":"No."')
    (file := tmp_path / "changed.jsonl.gz").write_bytes(gzip.compress(changed))
    with pytest.raises(
        Fault, match=r"first differs at \d\.\d\d s: .* turn 3 asked tts for 'Very well.'.*'No.'"
    ):
        run("replay", "--recording", file)
