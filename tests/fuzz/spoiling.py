"""Strategies that spoil good input, which reaches further into a parser than noise does."""

import copy
import itertools

from hypothesis import strategies as st

AWKWARD = [1e308, -1e308, 5e-324, 10**400, -1, 0, float("nan"), "", " ", "\0", "\ud800", "1e999", [], {}, [1]]
LEAVES = st.sampled_from(AWKWARD) | st.none() | st.booleans() | st.integers() | st.floats() | st.text()
VALUES = LEAVES | st.lists(LEAVES, max_size=3) | st.dictionaries(st.text(max_size=8), LEAVES, max_size=2)


def _places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


@st.composite
def with_wrong_values(draw, document):
    document = copy.deepcopy(document)
    places = st.sampled_from(list(_places(document)))
    for holder, key in draw(st.lists(places, min_size=1, max_size=2)):
        holder[key] = draw(VALUES)
    return document


@st.composite
def with_wrong_bytes(draw, content, parts=(b"",), places=None):
    """`parts` are the format's own marks, to put where they do not belong."""
    spoilt = bytearray(content)
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(content)) if places is None else places)
        new = draw(st.sampled_from(parts) | st.binary(min_size=1, max_size=3))
        spoilt[at : at + draw(st.sampled_from([len(new), 0, 7]))] = new
    return bytes(spoilt)


@st.composite
def in_pieces(draw, whole):
    cuts = sorted(draw(st.sets(st.integers(0, len(whole)), max_size=20)) | {0, len(whole)})
    return [whole[start:end] for start, end in itertools.pairwise(cuts)]


def made_of(*parts, most=30):
    return st.lists(st.sampled_from(parts), max_size=most).map("".join)
