"""A pull moves an Ollama tag, so the tag is put back at once, and the new model is tried under another name.

Copies share their layers, and Ollama keeps a layer for as long as any name needs it.
"""

from __future__ import annotations

import numpy as np
from pydantic import BaseModel, Field

from config.faults import Fault
from config.settings import VlmSettings
from models import backends
from models.remote.ollama import OllamaChat

from .machine import Command, Machine, command

_RED, _BLUE = (0, 0, 255), (255, 0, 0)
_SYNC = command("sync")


class _Colour(BaseModel):
    red: bool = Field(description="Is the picture red?")


def _ollama(*words: str) -> Command:
    return command("ollama", *words)


class OrnithUpdate:
    """Ornith, or whichever Ollama model `vlm.model` names."""

    name = "Ornith"

    @staticmethod
    def is_here(machine: Machine, settings: VlmSettings) -> bool:
        """A server on another machine is for its owner to update."""
        is_named = settings.backend == "ollama" and bool(settings.model)
        return is_named and not settings.allow_remote and machine.has("ollama")

    def __init__(self, machine: Machine, settings: VlmSettings) -> None:
        self.machine = machine.with_variables(OLLAMA_HOST=settings.url or OllamaChat.default_url)
        self._settings, model = settings, str(settings.model)
        self._tag = model if ":" in model.rpartition("/")[2] else f"{model}:latest"
        self._good, self._trial, self._previous = (
            f"{self._tag}-egg-{role}" for role in ("good", "trial", "previous")
        )

    def version(self) -> str:
        if not (digest := self._digests().get(self._tag)):
            raise Fault(f"Ollama does not have {self._tag}", f"run `ollama pull {self._tag}`")
        return digest

    def tidy(self) -> list[Command]:
        digests = self._digests()
        if self._good in digests:
            return [_ollama("cp", self._good, self._tag), _SYNC, _ollama("rm", self._good)]
        is_spent = self._trial in digests and digests[self._trial] == digests.get(self._tag)
        return [_ollama("rm", self._trial)] if is_spent else []

    def fetch(self, refused: str) -> list[Command]:
        """A refused model keeps its trial name, so that pulling it again downloads nothing."""
        return [
            _ollama("cp", self._tag, self._good),
            _SYNC,
            _ollama("pull", self._tag),
            _ollama("cp", self._tag, self._trial),
            _ollama("cp", self._good, self._tag),
            _SYNC,
            _ollama("rm", self._good),
        ]

    def fetched(self, refused: str) -> str | None:
        digest = self._digests().get(self._trial)
        return None if digest in (self.version(), refused) else digest

    def try_out(self) -> list[Command]:
        return []

    def keep(self) -> list[Command]:
        return [_ollama("cp", self._tag, self._previous), *self._become(self._trial)]

    def go_back(self) -> list[Command]:
        if self._previous not in self._digests():
            return []
        return [_ollama("cp", self._tag, self._trial), *self._become(self._previous)]

    async def check(self, on_trial: bool) -> None:
        settings = self._settings.model_copy(update={"model": self._trial if on_trial else self._tag})
        async with backends.open_vision_model(settings) as model:
            for colour in (_RED, _BLUE):
                answer = await model.ask(_Colour, [np.full((224, 224, 3), colour, np.uint8)])
                if answer.red != (colour == _RED):
                    raise Fault(f"{settings.model} cannot tell red from blue", "see Ollama's log")

    def _become(self, other: str) -> list[Command]:
        """Ollama writes a name in place, so one that a power cut tears is mended by `tidy`."""
        return [
            _ollama("cp", other, self._good),
            _SYNC,
            _ollama("cp", other, self._tag),
            _SYNC,
            _ollama("rm", other, self._good),
        ]

    def _digests(self) -> dict[str, str]:
        if (listing := self.machine.ask(_ollama("list"))) is None:
            raise Fault("Ollama does not answer", "start it")
        return dict(line.split()[:2] for line in listing.splitlines()[1:] if line.strip())
