"""What a person chose in the panel. It lies over the settings, in a file apart from the store, so that a
locked store cannot undo a mute."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from pydantic import ValidationError

from .faults import UsageFault
from .private_files import write_private
from .settings import Section, Settings

FILE = "preferences.json"

CHOICES = {
    "asr": ("model", "language"),
    "chat": ("model",),
    "tts": ("voice",),
    "audio": ("input_gain",),
    "map": ("resolution",),
}


class Choice(Section):
    section: str
    key: str
    value: str | float
    instead_of: str
    """The settings at the time. Once the file says something else, the file is the newer wish."""

    def holds_over(self, settings: Settings) -> bool:
        return self.instead_of == _basis(settings, self.section, self.key)


class Preferences(Section):
    muted: bool = False
    choices: tuple[Choice, ...] = ()

    @classmethod
    def load(cls, data_dir: Path) -> Preferences:
        path = data_dir / FILE
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except (OSError, ValidationError):
            raise UsageFault(f"{path} is damaged", "delete it, then choose mute and voice again") from None

    def save(self, data_dir: Path) -> None:
        write_private(data_dir / FILE, self.model_dump_json())

    def choosing(self, settings: Settings, section: str, key: str, value: str | float | None) -> Preferences:
        """With this choice made; `None` goes back to the settings."""
        if key not in CHOICES.get(section, ()):
            raise UsageFault(f"{section}.{key} is not chosen in the panel", "set it in the settings file")
        kept = [choice for choice in self.choices if (choice.section, choice.key) != (section, key)]
        if value is not None:
            kept.append(
                Choice(section=section, key=key, value=value, instead_of=_basis(settings, section, key))
            )
        return self.model_copy(update={"choices": tuple(kept)})

    def yielding(self, edited: Collection[tuple[str, ...]], settings: Settings) -> Preferences:
        """Less the choices that an edit overrules, so that none comes back when the file changes again."""
        kept = (
            choice
            for choice in self.choices
            if (choice.section, choice.key) not in edited and choice.holds_over(settings)
        )
        return self.model_copy(update={"choices": tuple(kept)})

    def over(self, settings: Settings) -> Settings:
        values = settings.model_dump()
        for choice in self.choices:
            if choice.holds_over(settings):
                values[choice.section][choice.key] = choice.value
        try:
            return Settings.model_validate(values)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            raise UsageFault(f"{error['loc'][-1]}: {error['msg']}", "choose another value") from None


def _basis(settings: Settings, section: str, key: str) -> str:
    part = getattr(settings, section)
    return f"{getattr(part, 'backend', '')} {getattr(part, key)}"
