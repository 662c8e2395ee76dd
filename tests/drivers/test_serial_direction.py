import asyncio
import os
from types import SimpleNamespace

import pytest

from config.faults import Fault
from drivers.direction import Reading
from drivers.serial_direction import MAX_LINE_BYTES, STALE_SECONDS, SerialDirection, parse_angle
from tests.waiting import until


@pytest.fixture
def wire():
    device, host = os.openpty()
    with os.fdopen(device, "wb", buffering=0) as writer:
        yield SimpleNamespace(port=os.ttyname(host), write=writer.write, unplug=writer.close)
    os.close(host)


@pytest.mark.parametrize(
    ("line", "angle"),
    [
        (b'{"doa_angle": 135.0}\r', 135),
        (b'{"angle": 400}', 40),
        (b'{"direction": -90}', 270),
        (b'{"direction": 1, "doa_angle": 2}', 2),
        (b'{"doa_angle": "north", "angle": 2}', None),
        (b'{"angle": true}', None),
        (b'{"angle": NaN}', None),
        (b'{"angle": 1' + b"0" * 400 + b"}", None),
        (b'{"level": 3}', None),
        (b'gle": 135.0}', None),
        (b"135", None),
        (b"[" * MAX_LINE_BYTES, None),
        (b"\xff\xfe\x80", None),
        (b"", None),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_lines(line, angle):
    assert parse_angle(line) == angle


async def test_a_reading_is_put_together_from_pieces_and_goes_stale(wire):
    now = 0.0
    async with SerialDirection(wire.port, lambda: now) as source:
        assert source.reading is None
        wire.write(b'gle": 7}\n{"angle": 10}\n{"doa_an')
        await until(lambda: source.reading == Reading(10))
        wire.write(b'gle": 135}\n')
        await until(lambda: source.reading == Reading(135))
        now += STALE_SECONDS + 1
        assert source.reading is None


async def test_an_endless_line_is_dropped_whole(wire):
    async with SerialDirection(wire.port, lambda: 0.0) as source:
        await asyncio.to_thread(
            wire.write, b'{"angle": 1}\n' + b" " * 200_000 + b'{"angle": 2}\n' + b"x" * 200_000
        )
        assert source.reading == Reading(1)
        assert len(source._unfinished) <= MAX_LINE_BYTES + 1
        wire.write(b'\n{"angle": 3}\n')
        await until(lambda: source.reading == Reading(3))


async def test_unplugging_is_a_fault_and_direction_is_unknown(wire):
    async with SerialDirection(wire.port) as source:
        wire.write(b'{"angle": 10}\n')
        await until(lambda: source.reading)
        wire.unplug()
        with pytest.raises(Fault, match="went away"):
            await source.watch(lambda: None)
        assert source.reading is None


@pytest.mark.parametrize("name", ["absent", "ordinary-file"])
async def test_a_wrong_port_names_the_setting(tmp_path, name):
    (tmp_path / "ordinary-file").touch()
    with pytest.raises(Fault, match="doa_serial_device"):
        await SerialDirection(str(tmp_path / name)).__aenter__()
