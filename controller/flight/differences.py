"""The first point at which a replay did not do what was recorded."""

from __future__ import annotations

import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from .tape import Act, Tape

TOLERANCE_SECONDS = 0.25
NOTHING = "did nothing more"


@dataclass(frozen=True)
class Difference:
    at: float
    who: str
    recorded: str
    replayed: str

    def __str__(self) -> str:
        return f"in the recording {self.who} {self.recorded}, but in the replay it {self.replayed}"


def differences(tape: Tape, replayed: Sequence[Act]) -> Iterator[Difference]:
    """The first for each machine, turn and camera. They are compared apart, as they run side by side."""
    recorded = _by_actor(entry for entry in tape.entries if isinstance(entry, Act))
    again = _by_actor(replayed)
    inputs = sorted([tape.opening.at, *(entry.at for entry in tape.entries if not isinstance(entry, Act))])
    for who in sorted({*recorded, *again}):
        for old, new in zip_longest(recorded[who], again[who]):
            if found := _compare(who, old, new, inputs):
                yield found
                break


def _by_actor(acts: Iterable[Act]) -> defaultdict[str, list[Act]]:
    grouped = defaultdict(list)
    for act in acts:
        grouped[act.who].append(act)
    return grouped


def _compare(who: str, old: Act | None, new: Act | None, inputs: Sequence[float]) -> Difference | None:
    if old is None:
        assert new
        # The recording may have been saved an instant before it.
        return Difference(new.at, who, NOTHING, new.what) if new.at < inputs[-1] - TOLERANCE_SECONDS else None
    if new is None:
        return Difference(old.at, who, old.what, NOTHING)
    if old.what != new.what:
        return Difference(min(old.at, new.at), who, old.what, new.what)
    # A replay's clock moves only with an input, so it cannot tell the moments between two apart.
    after = bisect.bisect_left(inputs, old.at)
    earliest, latest = inputs[max(after - 1, 0)], inputs[min(after, len(inputs) - 1)]
    if earliest - TOLERANCE_SECONDS <= new.at <= latest + TOLERANCE_SECONDS:
        return None
    shift = f"did so {abs(new.at - old.at):.2f} s {'later' if new.at > old.at else 'sooner'}"
    return Difference(min(old.at, new.at), who, old.what, shift)
