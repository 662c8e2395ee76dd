"""What a restore must not lose or uncover."""

import io

import pytest

from config.faults import Fault
from config.settings import Settings
from config.zones import Zone, Zones
from store import archive
from store.store import Store
from tests.store.helpers import sql, turn, write
from tools.memory_desk import Desk

BED = Zone(camera="door", name="bed", box=(0, 0, 0.5, 1), private=True)
DESK = Zone(camera="door", name="desk", box=(0.5, 0, 1, 1), private=True)


class Terminal(io.StringIO):
    def isatty(self):
        return True


async def test_a_new_machine_gets_the_private_zones_and_an_old_one_keeps_its_own(store, tmp_path):
    await Zones(store.data_dir).change(lambda: (BED,))
    archive.backup(store.data_dir, tmp_path / "backup")
    zones = Zones(tmp_path / "new")

    archive.restore(tmp_path / "new", tmp_path / "backup")
    zones.load()
    assert zones.all == (BED,)

    await zones.change(lambda: (BED, DESK))
    archive.restore(tmp_path / "new", tmp_path / "backup")
    zones.load()
    assert zones.all == (BED, DESK)


@pytest.fixture
async def outdated_backup(data_dir, tmp_path):
    async with Store(data_dir).connect() as store:
        archive.backup(data_dir, tmp_path / "backup")
        await write(store, turn("Said since"))
    return tmp_path / "backup"


def test_a_person_at_a_terminal_is_asked_before_the_memory_is_replaced(
    outdated_backup, data_dir, monkeypatch
):
    desk = Desk(Settings(data_dir=data_dir), as_json=True)
    monkeypatch.setattr("sys.stdin", Terminal("n\ny\n"))

    with pytest.raises(Fault, match="Nothing was restored"):
        desk.restore(outdated_backup, yes=False)
    assert sql(data_dir, "SELECT count(*) FROM turn") == [(1,)]

    desk.restore(outdated_backup, yes=False)
    assert sql(data_dir, "SELECT count(*) FROM turn") == [(0,)]
