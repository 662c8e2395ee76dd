from dataclasses import replace

import numpy as np
import pytest

from behaviors.mapping.estimates import Estimate
from behaviors.mapping.frames import DepthFrame, Pinhole
from behaviors.mapping.grid import Grid
from behaviors.mapping.kernels import HIT, LEAST, MISS, MOST
from behaviors.mapping.room_map import RoomMap
from behaviors.mapping.summary import summarise
from behaviors.sense.shapes import corners
from behaviors.world.axes import bearings, turned
from behaviors.world.calibration import Calibration
from config.faults import UsageFault
from config.settings import Settings
from tests.mapping.scenes import HEIGHT, WALLS, WIDTH, wall

HOME = turned(0)


def fused(*frames, voxel=0.05, reach=6, stride=1):
    grid = Grid(voxel, reach)
    for frame in frames:
        grid.integrate(frame, stride)
    return grid


def cells(grid, chosen):
    return list(map(tuple, np.floor(grid.centres(chosen) / grid.voxel_metres).astype(int).tolist()))


def depths(grid):
    return set(grid.centres(grid.odds > 0)[:, 2].round(3).tolist())


def test_positive_yaw_is_to_the_left():
    ahead = turned(90)[:3, :3] @ (0, 0, 1)
    assert ahead == pytest.approx((-1, 0, 0))
    assert bearings(ahead) == pytest.approx(90)


def test_the_map_and_the_calibration_agree_on_where_a_pixel_points():
    cameras = [f"video{number}" for number in range(4)]
    calibration = Calibration.of(Settings(world={"field_of_view_degrees": 30}), cameras)
    assert list(map(calibration.yaw, cameras)) == [-90, -30, 30, 90]
    for camera in cameras:
        seen = estimate(np.full((HEIGHT, WIDTH), 2), calibration.yaw(camera))
        place = seen.place(corners((0.05, 0.4, 0.15, 0.6)), [])
        assert place.bearing == pytest.approx(calibration.bearing(camera, 0.1), abs=0.3)


def test_four_views_of_a_box_give_its_walls_on_the_right_sides():
    grid = fused(*(wall(metres, colour, yaw) for yaw, (metres, colour) in WALLS.items()))
    room = grid.as_map(HOME)
    assert len(np.unique(room.colours, axis=0)) == 4
    for yaw, axis, place in ((0, 2, 2.025), (90, 0, -1.025), (180, 2, -3.025), (-90, 0, 1.525)):
        points = room.points[(room.colours == WALLS[yaw][1]).all(axis=1)]
        assert len(points) > 50 and points[:, axis] == pytest.approx(place)
    assert "Nearest things: 1.0 m left, 1.5 m right, 2.0 m ahead, 3.0 m behind." in summarise(grid, HOME)


@pytest.mark.parametrize("seed", range(6))
def test_it_agrees_with_walking_each_ray(seed):
    """Random depths, colours and poses, some of them kilometres from the origin."""
    random, voxel, stride = np.random.default_rng(seed), 0.1, 1 + seed % 2
    depth = (
        (random.integers(0, 3500, (9, 35)) * (random.random((9, 35)) > 0.1)).astype(np.uint16).repeat(2, 1)
    )
    colour = random.integers(0, 256, (*depth.shape, 3), np.uint8)
    pose = np.eye(4)
    pose[:3] = np.column_stack([np.linalg.qr(random.normal(size=(3, 3)))[0], random.normal(0, 10.0**seed, 3)])
    frame = DepthFrame(
        depth, 1000, colour, np.full(depth.shape, 255, np.uint8), Pinhole(200, 20, 33, 4), pose
    )
    grid = fused(frame, voxel=voxel, reach=3, stride=stride)

    hits, crossed, eye = {}, set(), pose[:3, 3] / voxel
    for row, column in np.ndindex(depth.shape):
        point = np.array([(column - 33) / 200, (row - 4) / 20, 1]) * depth[row, column] / 1000
        if 0 < np.linalg.norm(point) <= 3 and row % stride == column % stride == 0:
            cell = np.floor(pose[:3, :3] @ point / voxel + eye).astype(int)
            hits.setdefault(tuple(cell.tolist()), []).append(colour[row, column])
    for cell in hits:
        ray = np.add(cell, 0.5) - eye
        planes = [np.arange(np.ceil(min(a, a + d)), max(a, a + d)) for a, d in zip(eye, ray, strict=True)]
        times = np.sort(np.concatenate([[0, 1], *((planes[a] - eye[a]) / ray[a] for a in range(3))]))
        between = eye + np.outer((times[1:] + times[:-1]) / 2, ray)
        crossed |= set(map(tuple, np.floor(between).astype(int).tolist()))

    assert set(cells(grid, grid.odds == HIT)) == set(hits)
    assert len(set(cells(grid, grid.odds == MISS)) ^ (crossed - set(hits))) <= len(crossed) / 200
    assert set(np.unique(grid.odds)) == {MISS, 0, HIT}  # once a frame, however many rays
    means = [np.mean(hits[cell], axis=0) for cell in cells(grid, grid.odds > 0)]
    assert np.abs(grid.colours[grid.odds > 0] - means).max() <= 0.51


def test_a_hit_counts_by_its_confidence():
    assert fused(wall(2.02, confidence=51)).odds.max() == pytest.approx(HIT / 5, abs=1)


def test_a_noisy_frame_barely_moves_a_settled_wall():
    grid = fused(*[wall(2.02, (200, 0, 0))] * 10)
    assert (grid.odds.min(), grid.odds.max()) == (LEAST, MOST)
    settled, noisy = grid.odds == MOST, wall(2.02, (0, 0, 200))
    noise = np.random.default_rng(0).integers(1200, 2400, noisy.depth.shape, np.uint16)
    grid.integrate(replace(noisy, depth=noise))
    assert grid.odds[: len(settled)][settled].min() >= MOST + MISS
    assert grid.colours[: len(settled)][settled][:, 0].min() >= 160


def test_a_thing_that_is_taken_away_clears_and_the_summary_says_so():
    grid, told = fused(*[wall(3.02, thing_at=2.02)] * 10), []
    assert depths(grid) == {2.025, 3.025}
    for frame in [wall(3.02)] * 9:
        before = grid.odds.copy()
        grid.integrate(frame)
        told.append(summarise(grid, HOME, before))
    assert depths(grid) == {3.025}
    assert ["Something went: ahead." in words for words in told] == [False] * 8 + [True]


def test_no_surface_is_dropped_when_the_buffers_must_grow():
    depth = np.random.default_rng(0).integers(500, 4000, (300, 400), np.uint16)
    pinhole = Pinhole(300.3, 300.3, 200.1, 150.1)
    frame = DepthFrame(
        depth, 997, np.zeros((300, 400, 3), np.uint8), np.full((300, 400), 255, np.uint8), pinhole
    )
    across, down = pinhole.slopes(300, 400)
    points = np.stack(np.broadcast_arrays(across, down[:, None], 1), -1) * depth[..., None] / 997
    distinct = len(np.unique(np.floor(points / 0.02) @ (1e8, 1e4, 1)))
    assert np.count_nonzero(fused(frame, voxel=0.02).odds > 0) == pytest.approx(distinct, rel=1e-3)
    with pytest.raises(UsageFault, match="too many"):
        fused(frame, voxel=0.002)


def test_a_saved_map_goes_on_as_if_it_had_never_stopped():
    frames = wall(2.02, (9, 99, 199), thing_at=1.02), wall(2.02, (1, 2, 3), yaw=20)
    resumed, whole = Grid(0.05, 6), fused(*frames)
    resumed.go_on_from(RoomMap.from_bytes(fused(frames[0]).as_map(HOME).to_bytes()))
    resumed.integrate(frames[1])
    assert resumed.as_map(HOME).to_ply() == whole.as_map(HOME).to_ply()
    assert (resumed.odds == whole.odds).all()


def estimate(metres, yaw=0):
    return Estimate(metres.astype(np.float32), np.zeros((HEIGHT, WIDTH, 3), np.uint8), 30, turned(yaw))


def test_a_live_frame_clears_towards_a_wall_that_is_out_of_range():
    far = estimate(np.full((HEIGHT, WIDTH), 9)).frame(6, [])
    assert depths(fused(wall(3.02), far, far, far)) == set()


def test_smeared_edges_and_nonsense_from_a_model_are_not_mapped():
    metres = np.full((HEIGHT, WIDTH), 4.02)
    metres[:, :40], metres[:, 40], metres[0, :3] = 1.02, 2.5, (np.nan, np.inf, -1)
    assert depths(fused(estimate(metres).frame(6, []))) == {1.025, 4.025}


def test_a_place_comes_from_the_depth_under_the_mask():
    seen = estimate(wall(4, thing_at=2).depth / 1000, yaw=-30)
    place = seen.place(corners((0.3, 0.25, 0.5, 0.75)), [])
    assert (place.distance, place.bearing) == pytest.approx((2, -27), abs=0.3)
    assert seen.place(corners((0.3, 0.25, 0.5, 0.75)), [corners((0, 0, 0.6, 1))]) is None
