"""A tape as a file: JSON Lines in gzip. Loading checks every value, and runs nothing."""

from __future__ import annotations

import gzip
import json
import zlib
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from config.faults import UsageFault
from drivers import photo_file
from drivers.sound import MICROPHONE_FRAME

from .ring import LONGEST_SECONDS, MOST_BYTES
from .tape import AS_JSON, MOST_SAMPLES, Answer, Entry, Heard, Offered, Opening, Sent, Shown, Tape, Voice

FORMAT = "egg flight recording"
VERSION = 1
MOST_UNPACKED_BYTES = 2 * MOST_BYTES
MOST_LINES = 200_000
MOST_LINE_BYTES = 2 << 20
MOST_CAMERAS = 32

_ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")], config=AS_JSON)
_OPENING = TypeAdapter(Opening)


def encode(tape: Tape) -> bytes:
    header = json.dumps({"format": FORMAT, "version": VERSION}).encode()
    lines = [header, _OPENING.dump_json(tape.opening), *map(_ENTRY.dump_json, tape.entries)]
    return gzip.compress(b"\n".join(lines) + b"\n", compresslevel=3)


def load(path: Path) -> Tape:
    lines = _unpacked(path).split(b"\n", MOST_LINES)
    _check_header(path, lines[0])
    if len(lines) < 3 or lines[-1]:
        raise _damaged(path, f"it is cut short, or has more than {MOST_LINES:,} lines")
    opening = _parsed(path, 2, _OPENING, lines[1])
    entries = []
    for number, line in enumerate(lines[2:-1], 3):
        entries.append(entry := _parsed(path, number, _ENTRY, line))
        if flaw := _flaw(entry, opening):
            raise _damaged(path, f"line {number} {flaw}")
    tape = Tape(opening, tuple(entries))
    if sum(map(_samples, entries)) > MOST_SAMPLES or len(tape.cameras) > MOST_CAMERAS:
        raise _damaged(path, "it claims more sound or cameras than a recording can hold")
    return tape


def _unpacked(path: Path) -> bytes:
    try:
        with path.expanduser().open("rb") as packed:
            if packed.peek(2)[:2] != b"\x1f\x8b":
                raise _foreign(path)
            content = gzip.GzipFile(fileobj=packed).read(MOST_UNPACKED_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise _damaged(path, "it is cut short or its bytes have changed") from None
    except OSError as error:
        raise UsageFault(f"Cannot read {path} ({error.strerror})", "check the path") from None
    if len(content) > MOST_UNPACKED_BYTES:
        raise _damaged(path, f"it unpacks to more than {MOST_UNPACKED_BYTES >> 20} MB")
    return content


def _check_header(path: Path, line: bytes) -> None:
    try:
        header = json.loads(line[:200])
    except ValueError:
        raise _foreign(path) from None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise _foreign(path)
    if (version := header.get("version")) != VERSION:
        raise UsageFault(
            f"{path} is a recording of version {version!r}, not {VERSION}",
            "replay it with the egg-controller that saved it",
        )


def _parsed(path: Path, number: int, shape: TypeAdapter[Any], line: bytes) -> Any:
    if len(line) > MOST_LINE_BYTES:
        raise _damaged(path, f"line {number} is over {MOST_LINE_BYTES >> 20} MB")
    try:
        return shape.validate_json(line)
    except ValidationError as invalid:
        problem = invalid.errors(include_url=False, include_context=False)[0]
        place = "".join(f", {part}"[:60] for part in problem["loc"][:2])
        raise _damaged(path, f"line {number}{place}: {problem['msg'][:120]}") from None


def _flaw(entry: Entry, opening: Opening) -> str | None:
    if not -LONGEST_SECONDS <= entry.at - opening.at <= 2 * LONGEST_SECONDS:
        return "is outside the recording's time"
    if isinstance(entry, Heard):
        frames = {len(entry.pcm) / (2 * MICROPHONE_FRAME), len(entry.levels), len(entry.voiced)}
        return "has sound that is not whole frames" if len(frames) > 1 else None
    if isinstance(entry, Shown) and entry.jpeg:
        try:
            photo_file.checked_type(entry.jpeg, "It")
        except UsageFault:
            return "has a picture that cannot be read"
    return None


def _samples(entry: Entry) -> int:
    match entry:
        case Sent(samples=samples) | Answer(value=Voice(samples=samples)):
            return samples
        case Offered(clauses=clauses):
            return sum(samples for _, samples in clauses)
    return 0


def _foreign(path: Path) -> UsageFault:
    return UsageFault(f"{path} is not a flight recording", "for a sound or a film, use --audio or --video")


def _damaged(path: Path, flaw: str) -> UsageFault:
    return UsageFault(f"{path} is damaged: {flaw}", "download or save it again")
