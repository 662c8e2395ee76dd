"""What the panel knows of the process that serves it."""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from config.settings import Settings

CODE_SECONDS = 300


@dataclass(frozen=True)
class Tls:
    url: str
    names: tuple[str, ...]  # that a request may call this machine
    certificate: Path
    key: Path | None
    fingerprint: str


@dataclass
class Host:
    settings_file: Path
    started_with: Settings  # as the file had them
    now: Callable[[], float] = time.monotonic
    tls: Tls | None = None
    tls_fault: str = ""
    restart_wanted: bool = False
    _code: str = ""
    _code_ends: float = 0

    def new_code(self) -> str:
        """It signs one browser in, soon, so that a photo of the screen is worth nothing later."""
        self._code, self._code_ends = secrets.token_urlsafe(16), self.now() + CODE_SECONDS
        return self._code

    def accepts(self, code: str) -> bool:
        matches = secrets.compare_digest(code.encode(errors="replace"), self._code.encode())
        return bool(code) and matches and self.now() < self._code_ends

    def redeem(self, code: str) -> bool:
        if accepted := self.accepts(code):
            self._code = ""
        return accepted
