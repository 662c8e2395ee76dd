"""Changing some keys of the settings file, and nothing else in it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from . import round_trip
from .faults import Fault, UsageFault
from .loading import parse, problem_in, read, settings_in, validated
from .private_files import write_private
from .schema import Key, value_at
from .secrets import restore_secrets
from .settings import Settings

BY_HAND = "make this change in a text editor"


class Invalid(UsageFault):
    def __init__(self, problems: Mapping[Key, str]) -> None:
        key, problem = next(iter(problems.items()))
        super().__init__(f"{'.'.join(key)}: {problem}", "correct it and save again")
        self.problems = problems


class ChangedMeanwhile(Fault):
    pass


class SettingsFile:
    """The file as it was at one moment. It need not exist yet."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._content = self._read()
        self.settings = settings_in(self._content, path)

    def with_edits(self, edits: round_trip.Edits) -> Settings:
        """What saving would give."""
        values, ids = self._edited_values(edits)
        try:
            return validated(values)
        except ValidationError as invalid:
            raise Invalid(
                {_key(error["loc"], ids): problem_in(error) for error in invalid.errors()}
            ) from None

    def save(self, edits: round_trip.Edits) -> SettingsFile:
        """The edits go into the file as it is now. One that would undo another's edit is refused."""
        now = SettingsFile(self.path)
        if contested := [
            ".".join(key)
            for key, value in edits.items()
            if value_at(now.settings, key) not in (value_at(self.settings, key), value)
        ]:
            remedy = "save again to replace that with yours, or discard yours"
            raise ChangedMeanwhile(
                f"Not saved, since {', '.join(contested)} changed in the file meanwhile", remedy
            )
        now.with_edits(edits)
        text = round_trip.edited(now._content, now._with_secrets(edits))
        if _plain(parse(text.encode(), self.path)[1]) != now._edited_values(edits)[0]:
            raise Fault("Saving would change other values too, as YAML anchors do", BY_HAND)
        now._replace(text)
        return SettingsFile(self.path)

    def _read(self) -> bytes:
        return read(self.path) if self.path.exists() else b""

    def _with_secrets(self, edits: round_trip.Edits) -> round_trip.Edits:
        restored = dict(edits)
        for key, value in edits.items():
            if isinstance(value, str):
                try:
                    restored[key] = restore_secrets(value, str(value_at(self.settings, key) or ""))
                except LookupError:
                    raise Invalid({key: "no secret is kept for its ***, so type it out"}) from None
        return restored

    def _edited_values(self, edits: round_trip.Edits) -> tuple[dict[str, Any], list[str]]:
        values = _plain(parse(self._content, self.path)[1])
        return values, round_trip.apply(values, self._with_secrets(edits))

    def _replace(self, text: str) -> None:
        target = self.path.resolve()  # a link stays a link
        if target.exists() and not os.access(target, os.W_OK):
            raise Fault(f"{self.path} is read-only", "make it writable, or edit it as its owner")
        if self._read() != self._content:
            raise ChangedMeanwhile("The file was changed just now", "save again")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Fault(f"Cannot make {target.parent} ({error.strerror})", "check its permissions") from None
        write_private(target, text)


def _plain(values: object) -> dict[str, Any]:
    """A copy that shares nothing, as aliases do."""
    return json.loads(json.dumps(values, default=str))


def _key(location: tuple[int | str, ...], camera_ids: list[str]) -> Key:
    match location:
        case ("cameras", int(index), *rest):
            location = ("cameras", camera_ids[index], *rest)
    return tuple(step for step in location if isinstance(step, str))
