"""What the store keeps of photos and looks, and gives back."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Photo:
    content: bytes = field(repr=False)
    content_type: str


@dataclass(frozen=True)
class Receipt:
    """The vision model's description of one photo, for one request."""

    id: str
    time: float
    digest: str
    model: str
    description: str


@dataclass(frozen=True)
class PendingRequest:
    id: str
    time: float
    question: str  # empty while a recorded one has not been heard
    digests: tuple[str, ...]
    pictures: tuple[str, ...]  # the ids of the photos that are still kept
    receipts: tuple[Receipt, ...]
    reason: str  # why the last attempt did not end it

    @property
    def undescribed(self) -> list[str]:
        described = {receipt.digest for receipt in self.receipts}
        return [digest for digest in self.digests if digest not in described]


@dataclass(frozen=True)
class KeptFrame:
    time: float  # of its capture
    caption: str  # its cameras, and what was detected on each
    jpeg: bytes = field(repr=False)
    people: tuple[str, ...] = ()


@dataclass(frozen=True)
class LookRecord:
    time: float
    model: str
    answer: str
    frames: tuple[KeptFrame, ...]
