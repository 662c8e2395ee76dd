"""The media folder: files named by their SHA-256, each kept exactly as long as a row names it.

A file and its row cannot change in one step, so a marker is left beside a file before either is touched.
`settle` then follows the rows, after the commit or after a crash. All of it runs under the write lock.
"""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from .database import column
from .schema import Evidence

FOLDER_NAME = "media"
_MARKER = ".unsettled"


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digests_in_use(since_age: float = 0) -> list[str]:
    return column("SELECT DISTINCT media FROM evidence WHERE media IS NOT NULL AND age >= ?", since_age)


class MediaFolder:
    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / FOLDER_NAME
        self.unsettled = True

    def add(self, content: bytes) -> str:
        """Return the digest once the file is on the disk."""
        digest = digest_of(content)
        if not self.is_intact(digest):
            self.mark(digest)
            file = self.path / digest
            file.touch(0o600)
            file.write_bytes(content)
            sync(file)
            sync(self.path)
        return digest

    def read(self, digest: str) -> bytes | None:
        try:
            return (self.path / digest).read_bytes()
        except FileNotFoundError:
            return None

    def is_intact(self, digest: str) -> bool:
        content = self.read(digest)
        return content is not None and digest_of(content) == digest

    def mark(self, digest: str) -> None:
        self.unsettled = True
        (self.path / f"{digest}{_MARKER}").touch(0o600)

    def settle(self) -> None:
        for marker in self.path.glob(f"*{_MARKER}"):
            if not Evidence.select().where(Evidence.media == marker.stem).exists():
                marker.with_suffix("").unlink(missing_ok=True)
            marker.unlink()
        self.unsettled = False

    def sizes(self) -> dict[str, int]:
        return {file.name: file.stat().st_size for file in self.path.iterdir() if file.is_file()}
