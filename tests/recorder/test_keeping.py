"""What the ring and saved recordings may hold, and for how long."""

import asyncio
import gzip

import numpy as np
import pytest

from config.faults import Fault
from config.zones import Zone
from controller.flight import ring, tape_file
from controller.flight import tape as on_tape
from drivers import photo_file
from store import recordings
from store.forgetting import Matching, Span
from store.store import Store
from tests.eyes.room import Room, person
from tests.recorder.flights import entries, record, save, saved_tape
from tests.voice.home import voice


def files(home):
    return [file for file in (home.store.data_dir / "media").glob("*") if not file.suffix]


def text(file):
    return gzip.decompress(file.read_bytes()).decode()


async def test_nothing_reaches_the_disk_until_it_is_saved(room):
    await room.visit(person())
    await room.wait(0.5)
    await room.store.labels([])
    assert files(room) == []

    file = await save(room)

    assert files(room) == [file]
    assert file.stat().st_mode & 0o777 == 0o600
    assert photo_file.decode(entries(tape_file.load(file), on_tape.Shown)[-1].jpeg).max() > 200
    assert await room.store.verify() == []


async def test_forgetting_from_another_process_takes_the_ring_and_what_was_saved(home):
    await home.type("The code is marmalade.")
    assert "marmalade" in text(await save(home))

    async with Store(home.store.data_dir).connect() as elsewhere:
        assert (await elsewhere.forget(Matching("marmalade"))).kinds[recordings.RECORDING] == 1

    assert files(home) == []
    assert "marmalade" not in text(await save(home))


async def test_the_preview_says_that_saved_recordings_go_too(tmp_path):
    async with Room(tmp_path, cameras=()).running() as room:
        room.commands.recorder.start()
        await room.wait(0.1)
        await room.type("The code is marmalade.")
        assert "recording" not in await room.call("forget", words="marmalade")
        await save(room)
        assert "Every saved flight recording goes too (1)" in await room.call("forget", words="marmalade")


async def test_forgetting_a_time_takes_a_recording_that_ends_after_it(home):
    began = home.clock.wall()
    await home.wait(1)
    await save(home)
    await home.store.forget(Span(began + 5))
    assert len(files(home)) == 1
    await home.store.forget(Span(began, began + 0.5))
    assert files(home) == []


async def test_what_is_forgotten_during_a_save_is_not_saved(home, monkeypatch):
    await home.type("The code is marmalade.")
    loop, encode = asyncio.get_running_loop(), tape_file.encode

    def slowly(tape):
        asyncio.run_coroutine_threadsafe(home.store.forget(Matching("marmalade")), loop).result()
        return encode(tape)

    monkeypatch.setattr(tape_file, "encode", slowly)
    with pytest.raises(Fault, match="forgotten meanwhile"):
        await save(home)
    assert files(home) == []


async def test_nothing_is_heard_while_muted(home):
    await home.commands.set_muted(True)
    muted_at = home.clock.now()
    await home.play(voice(0.5))
    assert max(heard.at for heard in entries(await saved_tape(home), on_tape.Heard)) <= muted_at


async def test_a_new_private_zone_takes_the_frames_from_before_it(room):
    await room.visit(person())
    await room.commands.draw_zone(Zone(camera="door", name="Bed", box=(0, 0, 0.5, 1), private=True))
    await room.visit(person(), person(0.6))

    pictures = [photo_file.decode(each.jpeg) for each in entries(await saved_tape(room), on_tape.Shown)]

    assert np.max(pictures, axis=0)[:, :60].max() < 20
    assert np.max(pictures, axis=0)[:, 64:].max() > 200


async def test_nothing_is_held_of_someone_who_asked_not_to_be_remembered(room):
    (track,) = await room.visit(person())
    await room.commands.stop_remembering(track.id)
    await room.type("This is a secret.")
    with pytest.raises(Fault, match="asked not to be remembered"):
        await save(room)

    await room.visit(seconds=15)

    assert "secret" not in (saved := text(await save(room)))
    assert '"person"' not in saved


async def test_with_identity_off_no_picture_is_kept(tmp_path):
    async with Room(tmp_path, identity={"enabled": False}).running() as room:
        await record(room)
        await room.visit(person())
        assert {shown.jpeg for shown in entries(await saved_tape(room), on_tape.Shown)} == {b""}


async def test_the_ring_and_the_number_of_recordings_are_bounded(room, monkeypatch):
    monkeypatch.setattr(ring, "MOST_BYTES", 60_000)
    monkeypatch.setattr(recordings, "MOST_KEPT", 1)
    await room.visit(person(), seconds=20)
    saved = await room.commands.save_last_minute()
    assert 1 < tape_file.load(files(room)[0]).seconds < 12

    with pytest.raises(Fault, match="delete one first"):
        await save(room)
    assert await room.store.delete_recording(saved.id)
    assert files(room) == []
