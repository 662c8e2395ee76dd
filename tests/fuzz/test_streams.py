"""Streamed replies, cut anywhere and spoilt."""

import asyncio
import contextlib
import itertools
import json

import httpx
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from config.faults import Fault
from models.remote import ollama, openai
from models.remote.service import Service
from models.roles import ToolCall
from tests.fuzz.spoiling import in_pieces, with_wrong_bytes, with_wrong_values

TEXT = st.text('a é字🙂"\\:\n\r\x85\u2028', min_size=1)


def openai_events(words, argument):
    arguments = json.dumps({"question": argument})
    calls = [{"name": "look"}, {"arguments": arguments[:5]}, {"arguments": arguments[5:]}]
    deltas = [{"content": words}, *({"tool_calls": [{"index": 0, "function": each}]} for each in calls)]
    return [*({"choices": [{"delta": delta}]} for delta in deltas), {"choices": [{"finish_reason": "stop"}]}]


def ollama_events(words, argument):
    call = {"function": {"name": "look", "arguments": {"question": argument}}}
    return [{"message": {"content": words}}, {"message": {"tool_calls": [call]}, "done": True}]


def written(read, events, end="\n", **options):
    line = ": ping{end}data:{end}{end}data: {}{end}{end}" if read is openai._read_events else "{}{end}"
    return "".join(line.format(json.dumps(event, **options), end=end) for event in events).encode()


FORMATS = {openai._read_events: openai_events, ollama._read_lines: ollama_events}
each_format = pytest.mark.parametrize("read", FORMATS, ids=["sse", "ndjson"])


@pytest.fixture(scope="module")
def streamed():
    service = Service("It", "http://127.0.0.1", None, 1)

    async def items(read, pieces):
        async def body():
            for piece in pieces:
                yield piece

        service._client._transport = httpx.MockTransport(lambda _: httpx.Response(200, content=body()))
        return [item async for item in service.stream("POST", "chat", read)]

    return lambda read, pieces: asyncio.run(items(read, pieces))


@each_format
@given(TEXT, TEXT, st.sampled_from(["\n", "\r\n", "\r"]), st.booleans(), st.data())
def test_a_reply_arrives_whole_however_it_is_cut(streamed, read, words, argument, end, escaped, data):
    pieces = data.draw(in_pieces(written(read, FORMATS[read](words, argument), end, ensure_ascii=escaped)))
    assert streamed(read, pieces) == [words, ToolCall("look", {"question": argument})]


def spoilt(read):
    events = FORMATS[read]("Hello", "Who?")
    marks = [b"\n", b"[" * 5000, b"\\ud83d", b"data:", b"NaN"]
    wrong_values = with_wrong_values(events).map(lambda wrong: written(read, wrong))
    return st.tuples(st.just(read), wrong_values | with_wrong_bytes(written(read, events), marks))


@given(st.one_of(*map(spoilt, FORMATS)))
@example((ollama._read_lines, b"[" * 5000))
@example((ollama._read_lines, written(None, ollama_events("\ud83d", "\ud83d"))))
@example((ollama._read_lines, written(None, ollama_events("a", float("nan")))))
def test_a_spoilt_reply_is_a_fault_or_can_be_stored(streamed, reply):
    with contextlib.suppress(Fault):
        for item in streamed(reply[0], [reply[1]]):
            assert json.dumps(item, default=vars, ensure_ascii=False, allow_nan=False).encode()


@pytest.mark.parametrize(
    ("fragment", "told"),
    [
        (lambda _: {"unknown": " " * 500_000}, "over 32 MiB"),
        (lambda _: {"function": {"arguments": "a" * 1000}}, "cannot be read"),
        (lambda number: {"index": number}, "cannot be read"),
    ],
)
def test_a_reply_with_no_end_is_given_up(streamed, fragment, told):
    events = ({"choices": [{"delta": {"tool_calls": [fragment(number)]}}]} for number in range(500))
    first = {"choices": [{"delta": {"content": "So"}}]}
    pieces = (written(openai._read_events, [event]) for event in itertools.chain([first], events))
    with pytest.raises(Fault, match=told):
        streamed(openai._read_events, pieces)
