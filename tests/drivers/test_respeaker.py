import errno

import pytest
import usb.backend.libusb0
import usb.backend.libusb1
import usb.backend.openusb

from config.faults import Fault
from drivers import respeaker
from drivers.direction import Reading
from drivers.respeaker import ReSpeaker, is_plugged_in
from tests.fakes.usb import AGCGAIN, DOAANGLE, RT60, VOICEACTIVITY, FakeReSpeaker, Transfer
from tests.waiting import until

TUNED = {(19, 0): 1, (19, 1): 100.0, (19, 2): 0.02, (18, 27): 2, (19, 33): 1, (19, 34): 1, (19, 39): 2.0}


@pytest.fixture
def array():
    return FakeReSpeaker()


async def test_reads_match_the_protocols_byte_vectors(array):
    array.parameters[DOAANGLE] = bytes.fromhex("0e010000 deadbeef")
    array.parameters[VOICEACTIVITY] = bytes.fromhex("01000000 deadbeef")
    array.parameters[AGCGAIN] = bytes.fromhex("03000000 ffffffff")
    async with ReSpeaker(8, array) as link:
        assert link.reading == Reading(270, True, False, 1.5, pytest.approx(0.45), False, True)
    assert {(0xC0, 0xC0, 21), (0xC0, 0xE0, 19), (0xC0, 0x83, 19)} <= {sent[:3] for sent in array.transfers}


async def test_writes_match_the_protocols_byte_vectors(array):
    async with ReSpeaker(8, array):
        assert Transfer(0x40, 0, 18, bytes.fromhex("1b000000 02000000 01000000")) in array.transfers
        assert Transfer(0x40, 0, 19, bytes.fromhex("27000000 00000040 00000000")) in array.transfers


async def test_the_reading_follows_the_room(array, monkeypatch):
    monkeypatch.setattr(respeaker, "POLL_SECONDS", 0.001)
    async with ReSpeaker(8, array) as link:
        array.parameters |= {DOAANGLE: 135, RT60: 0.75}
        await until(lambda: link.reading.rt60_seconds == 0.75 and link.reading.direction_degrees == 135)
    assert link.reading is None


@pytest.mark.parametrize(
    ("pattern", "command"),
    [("listening", (2, [0])), ("thinking", (4, [0])), ("speaking", (3, [0])), ("muted", (1, [255, 0, 0, 0]))],
)
async def test_a_pattern_is_sent_once_without_waiting_for_a_poll(array, monkeypatch, pattern, command):
    monkeypatch.setattr(respeaker, "POLL_SECONDS", 3600)
    async with ReSpeaker(5, array) as link:
        link.show(pattern)
        link.show(pattern)
        await until(lambda: command in array.ring)
        assert array.ring == [(0x20, [5]), (0, [0]), command]


async def test_a_pattern_chosen_before_opening_comes_first_and_the_ring_ends_dark(array):
    link = ReSpeaker(8, array)
    link.show("muted")
    async with link:
        pass
    await until(lambda: array.open_handles == 0)
    assert array.ring == [(0x20, [8]), (1, [255, 0, 0, 0]), (1, [0, 0, 0, 0])]


async def test_a_timeout_then_an_unplugging_then_a_return(array):
    for error, cause in [(errno.ETIMEDOUT, "does not answer"), (errno.ENODEV, "unplugged")]:
        array.replug()
        async with ReSpeaker(8, array) as link:
            assert {key: array.parameters[key] for key in TUNED} == pytest.approx(TUNED)
            array.error = error
            with pytest.raises(Fault, match=cause):
                await link.watch(lambda: None)
            assert link.reading is None
            link.show("thinking")
        assert array.open_handles == 0


@pytest.mark.parametrize(
    ("error", "words"),
    [(errno.EACCES, "udev rule"), (errno.ETIMEDOUT, "replug"), (errno.EPIPE, "Broken pipe")],
)
async def test_a_failed_opening_says_why_and_keeps_no_handle(array, error, words):
    array.error = error
    with pytest.raises(Fault, match=words):
        await ReSpeaker(8, array).__aenter__()
    assert array.open_handles == 0


@pytest.mark.parametrize("answer", ["0300", "03000000 ffffff7f"])
async def test_a_garbled_answer_is_a_fault(array, answer):
    array.parameters[AGCGAIN] = bytes.fromhex(answer)
    with pytest.raises(Fault, match="Garbled"):
        await ReSpeaker(8, array).__aenter__()


async def test_absence(array):
    assert is_plugged_in(array)
    array.unplug()
    assert not is_plugged_in(array)
    with pytest.raises(Fault, match="No ReSpeaker"):
        await ReSpeaker(8, array).__aenter__()


async def test_a_machine_without_libusb(monkeypatch):
    for library in (usb.backend.libusb1, usb.backend.libusb0, usb.backend.openusb):
        monkeypatch.setattr(library, "get_backend", lambda: None)
    assert not is_plugged_in()
    with pytest.raises(Fault, match="install libusb"):
        await ReSpeaker(8).__aenter__()
