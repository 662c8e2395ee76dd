"""The loops of fusion, compiled once by numba and cached. None holds the interpreter lock.

Inner loops have no branches, so that they become vector instructions. Computed indices are unsigned,
which spares numba's check for negative ones.
"""

from __future__ import annotations

from typing import Any

import numba
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

Array = NDArray[Any]
compiled = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})

SIDE = 8  # of a block, in voxels
BLOCK = SIDE**3
_KEY_BITS = 20  # for each axis of a voxel's key
_KEY_BIAS = 1 << (_KEY_BITS - 1)
KEY, RED, GREEN, BLUE, CONFIDENCE, PIXELS = range(6)  # the columns of a tally

# Log-odds, in thousandths. They are OctoMap's: probabilities of 0.7 and 0.4, kept within 0.12 and 0.97.
HIT, MISS, LEAST, MOST = 847, -405, -2000, 3511

_NOWHERE = np.int32(-_KEY_BIAS)  # the cell of a pixel with no reading in range
_WORD = 32
_ONE = np.uint64(1)
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


@compiled
def tally_pixels(
    depth: Array,
    colour: Array,
    confidence: Array,
    across: Array,
    down: Array,
    pose: Array,
    units_per_metre: float,
    voxels_per_metre: float,
    max_range: float,
    table: Array,
    tallies: Array,
) -> int:
    """Sum the pixels of each voxel into a row of `tallies`. Returns how many rows, or -1 if they ran out.

    Neighbours in a row mostly share a voxel, so `table`, a hash table, is asked once for each run of them.
    """
    height, width = depth.shape
    padded = (width + _WORD - 1) // _WORD * _WORD
    cells, sums = np.empty((3, padded + 1), np.int32), np.empty(padded + 1, np.uint64)
    xs, ys, zs = cells[0], cells[1], cells[2]
    run_ends, last_slot, count = np.empty(padded + 1, np.uint32), np.uint64(len(table) - 1), 0
    for column in range(padded + 1):
        xs[column], ys[column], zs[column], sums[column], run_ends[column] = (
            _NOWHERE,
            _NOWHERE,
            _NOWHERE,
            0,
            0,
        )
    for row in range(height):
        _locate(depth[row], across, down[row], pose, units_per_metre, voxels_per_metre, max_range, cells)
        _sum_up(colour[row], confidence[row], sums)
        for run in range(_find_runs(xs, ys, zs, run_ends)):
            first, end = run_ends[run], run_ends[run + 1]
            if xs[first] == _NOWHERE:
                continue
            key = (
                xs[first] + _KEY_BIAS << 2 * _KEY_BITS
                | ys[first] + _KEY_BIAS << _KEY_BITS
                | zs[first] + _KEY_BIAS
            )
            slot = (np.uint64(key) * _SCRAMBLE) >> np.uint64(36) & last_slot
            while table[slot] and tallies[np.uint64(table[slot] - 1), KEY] != key:
                slot = (slot + _ONE) & last_slot
            if not table[slot]:
                if count == len(tallies):
                    return -1
                for column in range(PIXELS + 1):
                    tallies[count, column] = key if column == KEY else 0
                count += 1
                table[slot] = count
            voxel, packed = np.uint64(table[slot] - 1), np.int64(sums[end] - sums[first])
            for channel in range(4):
                tallies[voxel, RED + channel] += packed >> 16 * channel & 0xFFFF
            tallies[voxel, PIXELS] += np.int64(end - first)
    return count


@compiled
def _locate(
    depths: Array,
    across: Array,
    down: float,
    pose: Array,
    units_per_metre: float,
    voxels_per_metre: float,
    max_range: float,
    cells: Array,
) -> None:
    """All in 32 bits, so that a vector holds twice as many."""
    xs, ys, zs = cells[0], cells[1], cells[2]
    (xa, xd, xz, x0), (ya, yd, yz, y0), (za, zd, zz, z0) = pose[0], pose[1], pose[2]
    for column in range(len(depths)):
        ahead, slope = np.float32(depths[column]) / units_per_metre, across[column]
        squared = ahead * ahead * (slope * slope + (down * down + np.float32(1)))
        counts = (depths[column] > 0) & (squared <= max_range * max_range)
        xs[column] = _cell((xa * slope + (xd * down + xz)) * ahead + x0, voxels_per_metre, counts)
        ys[column] = _cell((ya * slope + (yd * down + yz)) * ahead + y0, voxels_per_metre, counts)
        zs[column] = _cell((za * slope + (zd * down + zz)) * ahead + z0, voxels_per_metre, counts)


@compiled
def _cell(metres: float, voxels_per_metre: float, counts: bool) -> Any:
    return np.int32(np.floor(metres * voxels_per_metre)) if counts else _NOWHERE


@compiled
def _sum_up(colour: Array, confidence: Array, sums: Array) -> None:
    """The running sum of a row's pixels. Their four bytes lie 16 bits apart, so one addition does all."""
    total = np.uint64(0)  # it may wrap around; a difference of two is still right
    for column in range(len(confidence)):
        total += np.uint64(
            np.int64(colour[3 * column])
            | np.int64(colour[3 * column + 1]) << 16
            | np.int64(colour[3 * column + 2]) << 32
            | np.int64(confidence[column]) << 48
        )
        sums[column + 1] = total


@compiled
def _find_runs(xs: Array, ys: Array, zs: Array, ends: Array) -> int:
    """Put where each run of equal cells ends after the zero in `ends`, and count the runs."""
    runs = 0
    for word in range(len(xs) // _WORD):
        changes = np.uint32(1 << _WORD - 1)  # no run outlasts a word, so its sums fit their 16 bits
        for bit in range(_WORD):
            this, after = np.uint64(word * _WORD + bit), np.uint64(word * _WORD + bit + 1)
            differs = np.int32(xs[this] ^ xs[after] | ys[this] ^ ys[after] | zs[this] ^ zs[after]) != 0
            changes = np.uint32(changes | np.uint32(np.uint32(differs) << np.uint32(bit)))
        while changes:
            runs += 1
            ends[np.uint64(runs)] = word * _WORD + np.int64(trailing_zeros(changes)) + 1
            changes = np.uint32(changes & changes - 1)
    return runs


@compiled
def box_around(tallies: Array, eye: Array, ends: Array, box: Array) -> None:
    """The first block and the shape of a box that holds the eye and every tallied voxel, and these in it."""
    for axis in range(3):
        least = most = start = eye[axis]
        for end in range(len(tallies)):
            cell = (tallies[end, KEY] >> (2 - axis) * _KEY_BITS & 2 * _KEY_BIAS - 1) - _KEY_BIAS
            ends[axis, end], least, most = cell, min(least, start + cell), max(most, start + cell)
        box[0, axis], box[1, axis] = least // SIDE, most // SIDE - least // SIDE + 1
        for end in range(len(tallies)):
            ends[axis, end] += start - least // SIDE * SIDE


@compiled
def _share(cell: Any, block_step: Any, voxel_step: Any) -> Any:
    """What one axis adds to a voxel's place in a box that is laid out block by block."""
    return np.uint32(np.uint32(cell >> 3) * block_step + np.uint32(cell & 7) * voxel_step)


@compiled
def mark_rays(origin: Array, ends: Array, side: int, steps: Array, marks: Array, places: Array) -> None:
    """Mark every voxel between `origin` and the centre of each end, and put each end's place in `places`.

    A ray enters each voxel through a plane of the grid. So, in place of walking one ray at a time, take one
    plane at a time and find where all the rays that get that far cross it. `side` is the box's longest.
    """
    count = ends.shape[1]
    slopes, reaching = np.empty((2, count), np.float32), np.empty(side, np.int64)
    for a in range(3):
        b, c, start = (a + 1) % 3, (a + 2) % 3, int(origin[a])
        for sign in (1, -1):
            _sort_by_reach(origin, ends, a, sign, slopes, reaching)
            for reach in range(1, len(reaching)):
                rays = reaching[reach]
                if not rays:
                    break
                layer = start + sign * reach
                along = np.float32(abs(layer + (sign < 0) - origin[a]))
                base, from_b, from_c = _share(layer, steps[a, 0], steps[a, 1]), origin[b], origin[c]
                b_block, b_voxel, c_block, c_voxel = steps[b, 0], steps[b, 1], steps[c, 0], steps[c, 1]
                for ray in range(rays):
                    places[ray] = (
                        base
                        + _share(np.int32(from_b + along * slopes[0, ray]), b_block, b_voxel)
                        + _share(np.int32(from_c + along * slopes[1, ray]), c_block, c_voxel)
                    )
                for ray in range(rays):
                    marks[places[ray]] = 1
    first = 0
    for ray in range(count):
        places[ray] = 0
    for a in range(3):
        first += _share(int(origin[a]), steps[a, 0], steps[a, 1])
        for ray in range(count):
            places[ray] += _share(ends[a, ray], steps[a, 0], steps[a, 1])
    marks[first] = 1


@compiled
def _sort_by_reach(origin: Array, ends: Array, a: int, sign: int, slopes: Array, reaching: Array) -> None:
    """A counting sort, longest first: the first `reaching[n]` slopes are of rays that cross n planes."""
    b, c, start = (a + 1) % 3, (a + 2) % 3, int(origin[a])
    for reach in range(len(reaching)):
        reaching[reach] = 0
    for ray in range(ends.shape[1]):
        reach = sign * (ends[a, ray] - start)
        if reach > 0:
            reaching[np.uint64(reach)] += 1
    longer = 0
    for reach in range(len(reaching) - 1, 0, -1):
        reaching[reach], longer = longer, longer + reaching[reach]
    for ray in range(ends.shape[1]):
        reach = sign * (ends[a, ray] - start)
        if reach > 0:
            at, per_layer = np.uint64(reaching[np.uint64(reach)]), sign / (ends[a, ray] + 0.5 - origin[a])
            reaching[np.uint64(reach)] += 1
            slopes[0, at] = (ends[b, ray] + 0.5 - origin[b]) * per_layer
            slopes[1, at] = (ends[c, ray] + 0.5 - origin[c]) * per_layer


@compiled
def marked_blocks(marks: Array, box: Array, blocks: Array) -> int:
    """List each block that has a mark, as its row of `marks` and its x, y and z. Returns how many."""
    count, (_, ys, zs) = 0, box[1]
    for block in range(len(marks)):
        marked = np.uint8(0)
        for voxel in range(marks.shape[1]):
            marked = np.uint8(marked | marks[block, voxel])
        if marked:
            blocks[0, count], blocks[1, count] = block, box[0, 0] + block // (ys * zs)
            blocks[2, count], blocks[3, count] = box[0, 1] + block // zs % ys, box[0, 2] + block % zs
            count += 1
    return count


@compiled
def update(marks: Array, slots: Array, places: Array, tallies: Array, odds: Array, colours: Array) -> None:
    """Raise each voxel that was hit, lower the others that are marked, and wipe the marks.

    `slots` gives, for each block of `marks`, its row in `odds` and `colours`, or -1 if it has no mark.
    """
    for end in range(len(places)):
        if not tallies[end, CONFIDENCE]:
            continue
        block, voxel = places[end] // np.uint32(BLOCK), places[end] % np.uint32(BLOCK)
        slot, per_pixel = np.uint64(slots[block]), 1 / tallies[end, PIXELS]
        rise, before = np.ceil(HIT / 255 * tallies[end, CONFIDENCE] * per_pixel - 1e-6), odds[slot, voxel]
        weight = rise / (rise + max(before, 0))  # a settled voxel keeps most of its colour
        for channel in range(3):
            old = colours[slot, voxel, channel]
            colours[slot, voxel, channel] = (
                old + weight * (tallies[end, RED + channel] * per_pixel - old) + 0.5
            )
        odds[slot, voxel], marks[block, voxel] = min(before + rise, MOST), 0
    for block in range(len(slots)):
        if slots[block] >= 0:
            _lower(marks[block], odds[slots[block]])


@compiled
def _lower(marks: Array, odds: Array) -> None:
    for voxel in range(len(odds)):
        odds[voxel], marks[voxel] = max(np.int16(odds[voxel] + MISS * marks[voxel]), np.int16(LEAST)), 0
