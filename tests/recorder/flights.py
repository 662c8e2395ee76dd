"""Saving a minute in a scripted home, and playing it again."""

import tempfile
from pathlib import Path

from controller.flight import tape_file
from controller.flight.player import Player


async def record(home):
    home.commands.recorder.start()
    await home.wait(0.1)


async def save(home):
    return home.store.data_dir / "media" / (await home.commands.save_last_minute()).file


async def saved_tape(home):
    return tape_file.load(await save(home))


async def replay(tape):
    """The first difference, and the events."""
    events = []
    with tempfile.TemporaryDirectory() as scratch:
        player = Player(tape, Path(scratch), lambda **event: events.append(event))
        opened = set()
        player.controller.after_tick.append(lambda tick: opened.update(_parts_that_moved(tick)))
        await player.run()
    assert opened == {"store", *(f"camera {name}" for name in tape.cameras)}
    return player.difference, events


def _parts_that_moved(tick):
    return [moved.machine for moved in tick.moves if moved.table == "Recovery"]


def of_type(events, kind, key="text"):
    return [event[key] for event in events if event["type"] == kind]


def entries(tape, kind):
    return [entry for entry in tape.entries if isinstance(entry, kind)]
