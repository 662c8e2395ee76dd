"""Any file is read, or refused in one short sentence."""

import csv
import gzip
import io
import json
from datetime import datetime
from pathlib import Path

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from config.faults import UsageFault
from config.loading import load_settings
from config.settings import Settings
from controller.flight import tape_file
from tests.fuzz.spoiling import made_of, with_wrong_bytes, with_wrong_values
from tools import memory_import
from tools.evaluation import files, scoring
from tools.evaluation.labels import Labels
from tools.evaluation.trace import Trace

FIXTURES = Path(__file__).parents[1] / "fixtures"
TRACE = json.loads((FIXTURES / "traces/baseline.json").read_bytes())
LABELS = json.loads((FIXTURES / "recordings/barge-in.labels.json").read_bytes())
PACKED_TAPE = (FIXTURES / "recordings/barge-in.jsonl.gz").read_bytes()
HEADER, OPENING, *ENTRIES = map(json.loads, gzip.decompress(PACKED_TAPE).splitlines())
TAPE = [HEADER, OPENING, *{(each["kind"], each.get("part")): each for each in ENTRIES}.values()]
SETTINGS = Settings(cameras=[{"id": "door", "source": "a", "capture_size": (64, 48)}]).model_dump(mode="json")
YAML = (
    b"profile: egg\npanel: {port: 1}\ncameras:\n- id: a\n  source: b\ndreams:\n  interval_seconds: [1, 2]\n"
)
YAML_MARKS = [
    b"&a ",
    b"*a",
    b"<<: ",
    b"? ",
    b"!!set ",
    b"!!map ",
    b"!!int ",
    b"!!bool ",
    b"[]",
    b"---\n",
    b"",
]
TALK = 'time,speaker,text,id\n2024-05-01 09:00,Zoë,"Hi, you",1\n18/05/2024 1:56 pm UTC+2,Ben,Bye,2\n'.encode()
TALK_AS_JSON = b'[{"time": 1714554000, "speaker": "Ana", "text": "Hi"},\n{"time": "May 5 2024", "id": 1}]'
TIMES = made_of(
    *"0129:/-.+ TZe,", "2024", "12", "99999999", "May", "pm", "UTC", "h", "inf", "²", "٣", most=12
)
WORDS = st.text("aë字🙂07=+-'\"\\,;|{}[]`#", min_size=1, max_size=12)


def read_or_refused(read, file, content):
    file.write_bytes(content)
    try:
        return read(file)
    except UsageFault as refusal:
        assert str(file) in refusal.cause or "line" in refusal.cause
        assert len(str(refusal)) < 500
        return None


@given(
    st.sampled_from(list(SETTINGS))
    .flatmap(lambda section: with_wrong_values({section: SETTINGS[section]}))
    .map(lambda values: yaml.safe_dump(values).encode())
    | with_wrong_bytes(YAML, YAML_MARKS)
)
@example(b"dreams: {interval_seconds: [1]}")
@example(b"panel: !!map a")
@example(b"? " + b"a" * 9000 + b"\n: 1")
def test_settings(file, content):
    if settings := read_or_refused(load_settings, file, content):
        assert Settings.model_validate(settings.model_dump()) == settings


@given(
    st.sampled_from([TALK, TALK_AS_JSON]).flatmap(
        lambda talk: with_wrong_bytes(talk, [b'"', b"\r", b"\n", b"[" * 2000, b"\\ud800", b"```", b";"])
    )
    | TIMES.map(lambda time: json.dumps({"time": time, "speaker": "Ana", "text": "Hi"}).encode())
)
@example(b"time,speaker,text\n1:" + b"9" * 30 + b",Ana,Hi")
def test_imports(file, content):
    good, bad = read_or_refused(memory_import.read, file, content) or ([], [])
    assert all(1 <= row.line <= len(content) for row in bad)
    for record in good:
        assert record.text.encode() and record.speaker.encode()
        assert 1899 <= datetime.fromtimestamp(record.time).year <= 2200


@given(
    st.lists(st.tuples(WORDS, WORDS, st.sampled_from(['"', "\n", "\n```\n", ",;\t|", "\u2028", '"\n"']))),
    st.sampled_from([*",;\t|", "json"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_an_import_gives_back_every_row_as_it_was_written(file, talk, separator, encoding):
    rows = [
        {"time": str(1_700_000_000 + number), "speaker": speaker, "text": f"{words}{between}{words}"}
        for number, (speaker, words, between) in enumerate([("Ana", "Hi", " "), *talk])
    ]
    text = io.StringIO()
    if separator == "json":
        text.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    else:
        writer = csv.DictWriter(text, list(rows[0]), delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)
    file.write_bytes(text.getvalue().encode(encoding))
    good, bad = memory_import.read(file)
    assert [(each.speaker, each.text) for each in good] == [(row["speaker"], row["text"]) for row in rows]
    assert not bad


@given(with_wrong_values(TRACE))
@example({"runtime": [{"camera_fps": 1e308}] * 2})
@example({"runtime": [{"db_bytes": 10**400}, {"db_bytes": 0}]})
@example({"event_boundaries": {"static_event_count": 1, "static_duration_seconds": 5e-324}})
def test_traces(file, trace):
    if read := read_or_refused(lambda path: files.read(path, Trace), file, json.dumps(trace).encode()):
        report = scoring.score(read)
        assert json.dumps(report, allow_nan=False) and list(scoring.lines(report))


@given(with_wrong_values(LABELS))
def test_labels(file, labels):
    if read := read_or_refused(lambda path: files.read(path, Labels), file, json.dumps(labels).encode()):
        assert all(0 <= each.start < each.end for each in (*read.people, *(read.speech or ())))


def packed(lines):
    return gzip.compress("".join(json.dumps(line) + "\n" for line in lines).encode(), 1)


@given(with_wrong_values(TAPE).map(packed) | with_wrong_bytes(packed(TAPE)))
def test_recordings(file, content):
    if tape := read_or_refused(tape_file.load, file, content):
        assert read_or_refused(tape_file.load, file, tape_file.encode(tape)) == tape


@pytest.mark.parametrize(
    ("text", "section", "key", "value"),
    [
        ("asr: {language: no}", "asr", "language", "no"),
        ("mqtt: {username: 0123}", "mqtt", "username", "0123"),
        ("chat: {model: 3.10}", "chat", "model", "3.10"),
        ("tts: {voice: 2024-05-01}", "tts", "voice", "2024-05-01"),
        ("audio: {led_brightness: 010}", "audio", "led_brightness", 10),
        ("audio: {input_gain: 2.50}", "audio", "input_gain", 2.5),
        ("ocr: {enabled: Off}", "ocr", "enabled", False),
    ],
)
def test_a_setting_is_read_as_it_was_typed(file, text, section, key, value):
    file.write_text(text)
    assert getattr(getattr(load_settings(file), section), key) == value


ALIASES = "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(14))


@pytest.mark.parametrize(
    ("read", "content", "told"),
    [
        (load_settings, "panel:\n\xa0\xa0port: 1", "line 2: it has a no-break space"),
        (load_settings, "camera_discovery: {rotation_degrees: '90'}", "or 270, without quotes"),
        (load_settings, "panel: {port: yes}", "panel.port"),
        (load_settings, ALIASES + "profile: *a14", "over 5,000 values"),
        (memory_import.read, "time,speaker,text\n" + 'a","b\n' * 3000, "Quotes are left open"),
        (tape_file.load, packed([HEADER, OPENING, {"kind": "act", "who": "a" * (3 << 20)}]), "over 2 MB"),
    ],
    ids=["no-break space", "quoted number", "yes for a port", "aliases", "open quotes", "long line"],
)
def test_the_cause_is_named(file, read, content, told):
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(UsageFault, match=told):
        read(file)


def test_an_import_is_read_up_to_its_limits(file, monkeypatch):
    monkeypatch.setattr(memory_import, "MOST_LINES", 3)
    file.write_text("time,speaker,text,id\n" + "".join(f"2024-05-01,A,Hi,{'7' * n}\n" for n in (1000, 1001)))
    good, bad = memory_import.read(file)
    assert (len(good), [row.reason for row in bad]) == (1, ["its id is over 1,000 characters"])
    monkeypatch.setattr(memory_import, "MOST_LINES", 2)
    with pytest.raises(UsageFault, match="over 2 lines"):
        memory_import.read(file)
