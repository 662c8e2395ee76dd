"""Reads past conversations from JSON Lines or CSV."""

from __future__ import annotations

import csv
import io
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from config.faults import UsageFault
from store.records import MOST_NAME_CHARACTERS, MOST_TEXT_CHARACTERS, ImportRecord

from .memory_times import AmbiguousDate, day_comes_first, parse_time

MOST_BYTES = 200_000_000
MOST_LINES = 1_000_000
MOST_ID_CHARACTERS = 1000
MOST_TITLE_LINES = 30
SEPARATORS = ",;\t|"
HEADINGS = {
    "time": ("time", "timestamp", "datetime"),
    "date": ("date",),
    "speaker": ("speaker", "name", "author", "sender", "from", "who"),
    "text": ("text", "message", "content", "utterance"),
    "id": ("id",),
}
_FENCE = re.compile(r"```\w*$")
_NOISE = re.compile(r"\x1b\[[\d;]*m|[\0\ufeff\ud800-\udfff]")  # colours, padding, halves of characters


@dataclass(frozen=True, slots=True)
class BadRow:
    line: int
    reason: str


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    time: str
    speaker: str
    text: str
    id: str


def read(
    path: Path, day_first: bool | None = None, encoding: str | None = None
) -> tuple[list[ImportRecord], list[BadRow]]:
    """The good rows in order of time, and the bad ones."""
    lines = _lines(path, encoding)
    rows = [row for row in _rows(path, lines) if not _FENCE.match(lines[row.line - 1])]
    if day_first is None:
        day_first = day_comes_first(row.time for row in rows if isinstance(row, Row))
    results = [_record(row, day_first) if isinstance(row, Row) else row for row in rows]
    records = [result for result in results if isinstance(result, ImportRecord)]
    return sorted(records, key=lambda record: record.time), [
        bad for bad in results if isinstance(bad, BadRow)
    ]


def _lines(path: Path, encoding: str | None) -> list[str]:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1) if path.stat().st_size <= MOST_BYTES else None
        if content is None or len(content) > MOST_BYTES:
            raise UsageFault(f"{path} is over {MOST_BYTES // 10**6} MB", "split it into smaller files")
        text = io.TextIOWrapper(io.BytesIO(content), encoding or json.detect_encoding(content))
        lines = [_NOISE.sub("", line) for line in itertools.islice(text, MOST_LINES + 1)]
    except OSError as error:
        raise UsageFault(f"{path} cannot be read ({error.strerror})", "check its name") from None
    except (UnicodeError, LookupError):
        raise UsageFault(
            f"{path} is not text in {encoding or 'UTF-8'}",
            "save it as CSV in UTF-8, or name its encoding, as in --encoding cp1252",
        ) from None
    if len(lines) > MOST_LINES:
        raise UsageFault(f"{path} has over {MOST_LINES:,} lines", "split it into smaller files")
    if not any(map(str.strip, lines)):
        raise UsageFault(f"{path} is empty", "name a file with time, speaker and text")
    return lines


def _rows(path: Path, lines: list[str]) -> Iterator[Row | BadRow]:
    """Whatever comes before the first JSON object or the header is a title."""
    filled = (number for number, line in enumerate(lines) if line.strip())
    for _, number in zip(range(MOST_TITLE_LINES), filled, strict=False):
        line = lines[number].strip()
        if line.startswith("{") or re.match(r"\[\s*(\{|$)", line):
            return _json_rows(lines, number)
        for separator in SEPARATORS:
            header = next(csv.reader([lines[number][:2000]], delimiter=separator, skipinitialspace=True))
            if {"speaker", "text"} <= (columns := _columns(header)).keys() and columns.keys() & {
                "time",
                "date",
            }:
                return _csv_rows(lines, number + 1, header, separator)
    raise UsageFault(
        f"{path} has no header or JSON objects with time, speaker and text",
        "give it a first line such as `time,speaker,text,id`",
    )


def _columns(headings: Iterable[str]) -> dict[str, str]:
    """Which heading gives each field."""
    plain = {re.sub(r"\(.*\)|[\W_]", "", each[:100]).lower(): each for each in reversed(list(headings))}
    found = {field: [plain[name] for name in names if name in plain] for field, names in HEADINGS.items()}
    return {field: matches[0] for field, matches in found.items() if matches}


def _json_rows(lines: list[str], start: int) -> Iterator[Row | BadRow]:
    """An object may span lines, and the objects may be in an array."""
    text, decoder = "".join(lines[start:]), json.JSONDecoder(strict=False, parse_int=str, parse_float=str)
    position, line, known = 0, start + 1, {}
    next_value = re.compile(r"[^\s,\[\]]")
    while found := next_value.search(text, position):
        line += text.count("\n", position, found.start())
        try:
            value, end = _decode(decoder, text, found.start())
        except (ValueError, RecursionError):
            value, end = None, text.find("\n", found.start()) % (len(text) + 1)
        if isinstance(value, dict):
            if (keys := tuple(value)) not in known:
                known[keys] = _columns(keys)
            yield _row(line, value, known[keys])
        else:
            yield BadRow(line, "it is not a valid JSON object")
        line += text.count("\n", found.start(), end)
        position = end


def _decode(decoder: json.JSONDecoder, text: str, start: int) -> tuple[object, int]:
    """From a slice, since the decoder's errors count every line before them."""
    try:
        value, length = decoder.raw_decode(text[start : start + 2000])  # most are short, and copying costs
    except ValueError:
        value, length = decoder.raw_decode(text[start : start + 8 * MOST_TEXT_CHARACTERS])
    return value, start + length


def _csv_rows(lines: list[str], start: int, header: list[str], separator: str) -> Iterator[Row | BadRow]:
    columns, read_again = _columns(header), 0
    while start < len(lines):
        rest = (lines[number] for number in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error:  # go on from the next line, so that one stray quote does not swallow the file
            if (read_again := read_again + reader.line_num - 1) > MOST_LINES:
                raise UsageFault(
                    f"Quotes are left open on many lines, up to line {start + 1}", "save it as CSV again"
                ) from None
            yield BadRow(start + 1, "its quotes do not pair up, or it is too long")
            start += 1
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            yield BadRow(
                start + 1, f"it has more cells than the header; put text with a {separator!r} in quotes"
            )
        elif any(cell.strip() for cell in cells) and cells != header:
            yield _row(start + 1, dict(reversed(list(zip(header, cells, strict=False)))), columns)
        start += reader.line_num


def _row(line: int, values: Mapping[str, object], columns: Mapping[str, str]) -> Row | BadRow:
    cells = dict.fromkeys(HEADINGS, "")
    for field, heading in columns.items():
        value = values.get(heading) or ""
        if not isinstance(value, str):
            return BadRow(line, f"its {field} is not text")
        cells[field] = _NOISE.sub("", value.replace("\xa0", " ")).strip()
    only_a_clock = re.fullmatch(r"(\d{1,2}(:\d\d){1,2}\D*)?", cells["time"])
    time = f"{cells['date']} {cells['time']}" if only_a_clock else cells["time"]
    return Row(line, " ".join(time.split()), " ".join(cells["speaker"].split()), cells["text"], cells["id"])


def _record(row: Row, day_first: bool | None) -> ImportRecord | BadRow:
    for field, value, most in (
        ("time", row.time, MOST_NAME_CHARACTERS),
        ("speaker", row.speaker, MOST_NAME_CHARACTERS),
        ("text", row.text, MOST_TEXT_CHARACTERS),
    ):
        if not 0 < len(value) <= most:
            return BadRow(
                row.line, f"its {field} is over {most:,} characters" if value else f"it has no {field}"
            )
    if len(row.id) > MOST_ID_CHARACTERS:
        return BadRow(row.line, f"its id is over {MOST_ID_CHARACTERS:,} characters")
    try:
        return ImportRecord(parse_time(row.time, day_first), row.speaker, row.text, row.id or None)
    except AmbiguousDate:
        raise UsageFault(
            f"The date {row.time!r} on line {row.line} could have its day or its month first",
            "add --day-first or --month-first",
        ) from None
    except ValueError:
        return BadRow(row.line, "its time is not a whole date, such as 2024-05-08 13:56")
