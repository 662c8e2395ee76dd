"""Recordings as files: those kept as regression tests, and damaged ones."""

import gzip
import json
import pickle
from pathlib import Path

import pytest

from config.faults import UsageFault
from controller.flight import tape_file
from tests.recorder.flights import replay

KEPT = sorted((Path(__file__).parents[1] / "fixtures" / "recordings").glob("*.jsonl.gz"))


@pytest.mark.parametrize("file", KEPT, ids=lambda file: file.name)
async def test_a_kept_recording_replays_identically(file):
    difference, _ = await replay(tape_file.load(file))
    assert difference is None, str(difference)


def with_line(**entry):
    def change(packed):
        lines = gzip.decompress(packed).splitlines()
        line = json.dumps({"at": json.loads(lines[1])["at"]} | entry).encode()
        return gzip.compress(b"\n".join([*lines[:2], line, line, b""]))

    return change


@pytest.mark.parametrize(
    ("spoil", "told"),
    [
        (lambda _: b"", "not a flight recording"),
        (lambda _: b"RIFF....WAVE", "use --audio"),
        (lambda _: gzip.compress(pickle.dumps(print)), "not a flight recording"),
        (lambda packed: packed[: len(packed) // 2], "cut short"),
        (lambda packed: packed[:-9] + bytes([packed[-9] ^ 255]) + packed[-8:], "bytes have changed"),
        (lambda packed: gzip.compress(gzip.decompress(packed)[:-5]), "cut short"),
        (
            lambda packed: gzip.compress(gzip.decompress(packed).replace(b'n": 1', b'n": 2', 1)),
            "version 2, not 1",
        ),
        (lambda _: gzip.compress(bytes(1 << 20)) * 65, "unpacks to more than 64 MB"),
        (with_line(kind="shell"), "line 3"),
        (with_line(kind="tick", at=float("nan")), "line 3, tick, at"),
        (with_line(kind="tick", at=1e12), "outside the recording's time"),
        (with_line(kind="heard", pcm="AAAA", levels=[0], voiced=[True]), "not whole frames"),
        (with_line(kind="sent", words=None, wants_sound=False, samples=29_000_000), "more sound"),
        (with_line(kind="shown", camera="door", taken_at=0, jpeg="AAAA"), "line 3 has a picture"),
    ],
)
def test_a_damaged_recording_is_refused_with_its_cause(tmp_path, spoil, told):
    (file := tmp_path / "spoilt").write_bytes(spoil(KEPT[0].read_bytes()))
    with pytest.raises(UsageFault, match=told):
        tape_file.load(file)
