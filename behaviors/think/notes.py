"""Evidence for a prompt, within a budget."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..converse.prompt import tokens


@dataclass
class Notes:
    """Lines for the prompt, with the evidence behind each. What does not fit is left out."""

    room: int
    lines: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)

    def add(self, line: str, *sources: str) -> None:
        if line not in self.lines and tokens(line) <= self.room:
            self.room -= tokens(line)
            self.lines.append(line)
            self.sources += sources
