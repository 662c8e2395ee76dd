"""Backups, zones and photos: what a person may have copied badly or edited."""

import contextlib
import io
import json
import sqlite3
import tempfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

from config import zones
from config.faults import Fault, UsageFault
from config.json_file import MOST_VALUES
from config.loading import settings_in
from drivers import photo_file
from store import archive
from store.database import FILE_NAME
from tests.fuzz.spoiling import with_wrong_bytes, with_wrong_values

BACKUP = (Path(__file__).parents[1] / "fixtures/stores/format-1.zip").read_bytes()
with zipfile.ZipFile(io.BytesIO(BACKUP)) as packed:
    MEMBERS = {name: packed.read(name) for name in packed.namelist()}
    DIRECTORY = packed.start_dir
ZONE = {"camera": "door", "name": "Desk", "box": [0, 0, 1, 1], "private": True}


def zipped(members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", compression) as packed:
        for name, member in members.items():
            packed.writestr(name, member)
    return content.getvalue()


def with_byte(at, value):
    return BACKUP[:at] + bytes([value]) + BACKUP[at + 1 :]


@settings(max_examples=settings().max_examples // 2)
@given(
    with_wrong_bytes(BACKUP, places=st.integers(0, 60) | st.integers(DIRECTORY, len(BACKUP)))
    | st.builds(with_byte, st.integers(DIRECTORY, len(BACKUP) - 1), st.integers(0, 255))
    | with_wrong_bytes(MEMBERS[FILE_NAME]).map(lambda database: zipped(MEMBERS | {FILE_NAME: database}))
)
@example(with_byte(DIRECTORY + 8, 1))  # encrypted
@example(with_byte(DIRECTORY + 10, 9))  # Deflate64, which Windows uses for large files
@example(BACKUP[:100] + BACKUP[200:])
def test_a_spoilt_backup_is_restored_sound_or_changes_nothing(file, content):
    file.write_bytes(content)
    with tempfile.TemporaryDirectory() as folder:
        (store := Path(folder, FILE_NAME)).write_bytes(MEMBERS[FILE_NAME])
        try:
            archive.restore(Path(folder), file)
        except Fault as fault:
            assert "not a backup" in fault.cause or "newer" in fault.cause
            assert store.read_bytes() == MEMBERS[FILE_NAME]
        with contextlib.closing(sqlite3.connect(store)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_backup_may_be_zipped_again_but_not_unpack_without_end(file, tmp_path):
    file.write_bytes(zipped(MEMBERS, zipfile.ZIP_DEFLATED))
    assert archive.restore(tmp_path, file)
    file.write_bytes(zipped(MEMBERS | {zones.FILE: bytes(20 << 20)}, zipfile.ZIP_DEFLATED))
    with pytest.raises(Fault, match="not a backup"):
        archive.restore(tmp_path, file)


def loaded(folder, text, encoding="utf-8"):
    (folder / zones.FILE).write_text(text, encoding)
    (kept := zones.Zones(folder)).load()
    return kept.all


@given(with_wrong_values([ZONE]))
def test_a_spoilt_zone_is_refused_with_its_place(file, spoilt):
    try:
        assert len(loaded(file.parent, json.dumps(spoilt))) == 1
    except UsageFault as refusal:
        assert "zones.json, at 0" in refusal.cause


def test_zones_are_read_up_to_their_limit(tmp_path):
    assert len(loaded(tmp_path, json.dumps([ZONE] * 64), "utf-16")) == 64
    with pytest.raises(UsageFault, match="at most 64"):
        loaded(tmp_path, json.dumps([ZONE] * 65))
    with pytest.raises(UsageFault, match="over 1,000,000 values"):
        loaded(tmp_path, json.dumps([0] * (MOST_VALUES + 2)))


def test_no_more_cameras_are_taken_than_a_recording_can_hold():
    def with_cameras(count):
        cameras = [{"id": f"c{number}", "source": "a"} for number in range(count)]
        return settings_in(json.dumps({"cameras": cameras}).encode(), Path("egg.yaml"))

    assert len(with_cameras(32).cameras) == 32
    with pytest.raises(UsageFault, match="at most 32"):
        with_cameras(33)


def test_a_photo_that_is_all_length_is_refused():
    Image.new("1", (1, photo_file.MAX_SIDE + 1)).save(content := io.BytesIO(), "PNG")
    with pytest.raises(UsageFault, match="on a side"):
        photo_file.checked_type(content.getvalue(), "It")
