"""Naming and opening ALSA devices."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from ctypes import CDLL, CFUNCTYPE, c_char_p, c_int

import alsaaudio

from config.faults import Fault

RESPEAKER_CARD = "ArrayUAC10"

# ALSA prints a dozen lines for each failed open; the fault says it once.
_IGNORE = CFUNCTYPE(None, c_char_p, c_int, c_char_p, c_int, c_char_p)(lambda *_: None)
CDLL("libasound.so.2").snd_lib_error_set_handler(_IGNORE)


class DeviceName:
    """A setting as an ALSA name. Once `auto` has found the ReSpeaker, nothing else stands in for it."""

    def __init__(self, setting: str) -> None:
        self._name = setting

    def resolve(self) -> str:
        if self._name == "auto" and RESPEAKER_CARD in alsaaudio.cards():
            self._name = f"plughw:CARD={RESPEAKER_CARD},DEV=0"
        elif self._name != "auto":
            self._name = _by_card_name(self._name)
        return "default" if self._name == "auto" else self._name

    @property
    def is_respeaker(self) -> bool:
        return RESPEAKER_CARD in self.resolve()


def _by_card_name(name: str) -> str:
    """`hw:2,0` as `hw:CARD=Name,DEV=0`, since the number may be another card's after a replug."""
    plugin, _, address = name.partition(":")
    card, _, device = address.partition(",")
    names = dict(zip(map(str, alsaaudio.card_indexes()), alsaaudio.cards(), strict=False))
    if plugin in ("hw", "plughw") and card in names:
        return f"{plugin}:CARD={names[card]},DEV={device or 0}"
    return name


@contextlib.contextmanager
def faults(what: str, name: str, setting: str) -> Iterator[None]:
    try:
        yield
    except alsaaudio.ALSAAudioError as error:
        reason = str(error).split(" [")[0]
        remedy = f"plug it in, close what else uses it, or set {setting} to another ALSA name or none"
        raise Fault(f"The {what} `{name}` is not available ({reason})", remedy) from None


def open_pcm(direction: int, name: str, rate: int, channels: int, period: int, periods: int) -> alsaaudio.PCM:
    pcm = alsaaudio.PCM(
        direction, device=name, rate=rate, channels=channels, periodsize=period, periods=periods
    )
    # A device replaces what it cannot do without a word.
    granted = pcm.info()
    if (granted["rate"], granted["format"]) != (rate, alsaaudio.PCM_FORMAT_S16_LE):
        pcm.close()
        raise Fault(f"`{name}` cannot carry 16-bit sound at {rate} Hz", "name it as plughw:, which converts")
    return pcm
