"""The hardware tests are plain functions, so each is called here with a sound stand-in and a broken one."""

import pytest

from config.settings import Settings
from drivers.xvf3000 import Xvf3000
from hwtests.borrowing import Borrower
from hwtests.rig import Rig
from tests.fakes.usb import FakeReSpeaker


class Person:
    """In the reporter's place. `does` maps a word of an instruction to what the person does about it."""

    def __init__(self):
        self.measured, self.does, self.confirms = "", {}, None

    def note(self, measured):
        self.measured = measured

    def tell(self, instruction):
        for word, act in self.does.items():
            if word in instruction:
                act()


@pytest.fixture
def rig_with(tmp_path):
    with Borrower(tmp_path) as borrower:
        yield lambda **settings: Rig(Settings(data_dir=tmp_path, **settings), borrower, Person())


@pytest.fixture
def array(monkeypatch):
    """In the place of the system's libusb."""
    array, find = FakeReSpeaker(), Xvf3000.find
    monkeypatch.setattr(Xvf3000, "find", lambda _: find(array))
    return array
