"""What a model writes, on its way to a call or to speech; and what a serial device writes."""

import asyncio
import io
import json
import os
import pty
import tty

import numpy as np
import pytest
import soundfile
from hypothesis import example, given
from hypothesis import strategies as st

from behaviors.converse import clauses
from behaviors.converse.plain_speech import UnspokenFilter
from behaviors.converse.reply import MAX_REPLY_CHARACTERS
from drivers.serial_direction import ANGLE_KEYS, SerialDirection, parse_angle
from models.prompted_tools import with_prompted_tools
from models.roles import MOST_CALL_CHARACTERS, ToolCall
from models.wav import decode_wav
from tests.fuzz.spoiling import VALUES, in_pieces, made_of, with_wrong_bytes
from tests.models.asking import CORRECT, request
from tests.voice.home import Home

MARKUP = made_of(*"{}`<>/*_[]()\n .,a", "```", "<think>", "</think>", "<tool_call>", "Dr.", "。", "\ud83d")
PYTHON = made_of(
    *"()[]{},'\"\\=-+*:#\n\0 1", "b'x'", "{1}", "1e999", "1j", "...", "new=", '"\\ud83d"', most=8
)


def spoken(pieces):
    cutter = clauses.Clauses()
    return [clause for piece in pieces for clause in cutter.feed(piece)] + cutter.finish()


def adapted(pieces):
    async def model(_):
        for piece in pieces:
            yield piece

    async def read():
        return [item async for item in with_prompted_tools(model, request("Hi", [CORRECT]))]

    return asyncio.run(read())


@given(MARKUP.flatmap(in_pieces))
@example(["````", "`` said"])
def test_what_is_kept_from_speech_does_not_depend_on_the_cuts(pieces):
    assert "".join(map(UnspokenFilter().feed, pieces)) == UnspokenFilter().feed("".join(pieces))


@given((MARKUP | st.text()).flatmap(in_pieces))
def test_every_clause_can_be_spoken(pieces):
    assert all(clause.isprintable() and any(map(str.isalnum, clause)) for clause in spoken(pieces))


@given(
    st.lists(
        st.tuples(st.sampled_from(["ก", "word ", "Dr. ", ".", "\n"]), st.sampled_from([1, 170, 501])),
        max_size=3,
    )
)
@example([("ก", 1500)])
def test_a_long_run_is_cut_into_short_clauses_and_loses_no_letter(runs):
    text = "".join(part * times for part, times in runs)
    said = spoken(text[at : at + 50] for at in range(0, len(text), 50))
    assert all(len(clause) <= clauses.MAX_CHARACTERS for clause in said)
    assert list(filter(str.isalpha, "".join(said))) == list(filter(str.isalpha, text))


def test_a_break_that_was_passed_over_is_not_weighed_again(monkeypatch):
    weighed = []
    monkeypatch.setattr(clauses, "plain", lambda text: weighed.append(text) or "")
    spoken(". " * 200)
    assert len(weighed) < 2 * 200


@given(
    st.text(),
    st.text(),
    st.sampled_from([repr, lambda text: json.dumps(text, ensure_ascii=False)]),
    st.data(),
)
def test_a_prompted_call_gives_its_words_back(old, new, quoted, data):
    pieces = data.draw(in_pieces(f"correct({quoted(old)}, new={quoted(new)}) and (more)"))
    assert adapted(pieces) == [ToolCall("correct", {"old": old, "new": new})]


@pytest.mark.filterwarnings("ignore:invalid")
@given(PYTHON)
@example("{1}")
@example("-" * 7000 + "1")
@example("1+" * 3500 + "1")
def test_any_prompted_call_is_dropped_or_can_be_sent_back(arguments):
    for call in adapted(["correct(", arguments, ")"]):
        assert json.dumps(call.arguments, allow_nan=False, ensure_ascii=False).encode()


def test_a_prompted_call_that_never_ends_is_given_up():
    pieces = iter(["correct('", *["word) " * 100] * 100])
    assert adapted(pieces) == [] and next(pieces)
    assert adapted([f"correct('{'a' * (MOST_CALL_CHARACTERS - 50)}')"])


@pytest.mark.parametrize(("rate", "seconds"), [(1, 100), (8000, 301)])
def test_a_voice_that_would_fill_the_memory_is_refused(rate, seconds):
    soundfile.write(wav := io.BytesIO(), np.zeros(rate * seconds, np.int16), rate, format="WAV")
    with pytest.raises(ValueError, match="not the sound of a clause"):
        decode_wav(wav.getvalue())


@given(
    with_wrong_bytes(b'{"doa_angle": 12.5}', [b"[" * 480, b"9" * 400, b"e999", b"-"])
    | st.dictionaries(st.sampled_from(ANGLE_KEYS), VALUES).map(lambda line: json.dumps(line).encode())
)
@example(b'{"angle": -1e-20}')
def test_a_serial_line_is_an_angle_or_nothing(line):
    assert (angle := parse_angle(line)) is None or 0 <= angle < 360


@given(st.binary(max_size=700), st.integers(0, 359), st.data())
def test_a_serial_port_finds_its_next_line_after_any_noise(noise, angle, data):
    far, near = pty.openpty()
    tty.setraw(near)
    device = SerialDirection(os.ttyname(near), now=lambda: 0)
    device._open()
    try:
        for piece in data.draw(in_pieces(noise + b'\n{"angle": %d}\r\n' % angle)):
            os.write(far, piece)
            while device._port.in_waiting < len(piece):
                pass
            device._step()
        assert device.reading.direction_degrees == angle
    finally:
        device._close()
        os.close(far)
        os.close(near)


async def test_a_reply_in_one_piece_is_read_only_to_the_limit(tmp_path):
    async def stream(_):
        yield "Yes. <think>" + "a" * MAX_REPLY_CHARACTERS + "</think> And so on."

    async with Home(tmp_path).running() as home:
        home.chat.stream = stream
        assert (await home.type("Well?")).record.reply == "Yes."
