"""How the API and the command line give a time and a remembered item. It needs no controller."""

from __future__ import annotations

from dataclasses import asdict
from datetime import datetime

from pydantic import BaseModel

from store.records import Hit


def local_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")


class Remembered(BaseModel):
    id: str
    source_id: str | None
    time: str
    speaker: str
    text: str
    score: float

    @classmethod
    def of(cls, hit: Hit) -> Remembered:
        return cls.model_validate(asdict(hit) | {"time": local_time(hit.time)})
