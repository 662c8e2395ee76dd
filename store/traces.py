"""Counts the places in a folder where any of some texts still occur.

It runs as a program of its own, given JSON on standard input: closing any descriptor of a database drops all
of a process's locks on it, so the process that has it open must never read its bytes.
"""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from ahocorasick_rs import BytesAhoCorasick

SHORTEST_BYTES = 6  # anything shorter turns up by chance among vectors and sound
LONGEST_BYTES = 48  # a longer text is known by its start
_CHUNK_BYTES = 8 << 20


def needles(forgotten: Iterable[str], kept: Iterable[str]) -> set[bytes]:
    """Leaves out what is also part of something kept, such as a `Thank you.` that someone else said."""
    wanted = list(
        {_folded(text)[:LONGEST_BYTES] for text in forgotten if len(text.encode()) >= SHORTEST_BYTES}
    )
    matcher = BytesAhoCorasick(wanted)
    innocent = {
        wanted[number]
        for text in (kept if wanted else ())
        for number, _, _ in matcher.find_matches_as_indexes(_folded(text), overlapping=True)
    }
    return set(wanted) - innocent


def scan(folder: Path, wanted: set[bytes]) -> dict[str, int]:
    command = [sys.executable, "-I", __file__, str(folder)]
    given = json.dumps([needle.hex() for needle in wanted])
    return json.loads(subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout)


def _folded(text: str) -> bytes:
    return text.encode().lower()


def _count(file: Path, matcher: BytesAhoCorasick) -> int:
    count, carried = 0, b""
    try:
        with file.open("rb") as stream:
            while chunk := stream.read(_CHUNK_BYTES).lower():
                found = matcher.find_matches_as_indexes(carried + chunk)
                count += sum(end > len(carried) for _, _, end in found)
                carried = chunk[-LONGEST_BYTES:]
    except FileNotFoundError:  # a running controller has just removed it
        pass
    return count


def _main() -> None:
    folder = Path(sys.argv[1])
    matcher = BytesAhoCorasick([bytes.fromhex(needle) for needle in json.load(sys.stdin)])
    counts = {
        str(file.relative_to(folder)): _count(file, matcher) for file in folder.rglob("*") if file.is_file()
    }
    json.dump({name: count for name, count in counts.items() if count}, sys.stdout)


if __name__ == "__main__":
    _main()
