"""The real loading code and child, on an untrained Depth Anything V2."""

import asyncio
import json
import sys

import numpy as np
import psutil
import pytest

from config.faults import Fault
from config.mapping import MapSettings
from models.depth import DepthAnything

PICTURE = np.random.default_rng(0).integers(0, 256, (270, 480, 3), np.uint8)


@pytest.fixture
def folder(tmp_path):
    """Enough to open, and not to run."""
    config = {"model_type": "depth_anything", "depth_estimation_type": "metric"}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "model.safetensors").touch()
    return tmp_path


def children():
    return {child for child in psutil.Process().children() if "models.hosting:host" in child.cmdline()}


async def test_metres_come_from_a_child_of_the_named_python_that_then_exits(tmp_path):
    import transformers

    backbone = transformers.Dinov2Config(
        hidden_size=24, num_hidden_layers=4, num_attention_heads=2, out_indices=[1, 2, 3, 4]
    )
    backbone.reshape_hidden_states = False
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone, reassemble_hidden_size=24, depth_estimation_type="metric", max_depth=20
    )
    transformers.DepthAnythingForDepthEstimation(config).save_pretrained(tmp_path)
    python, before = tmp_path / "python", children()
    python.write_text(f'#!/bin/sh\necho >> "$0.runs"\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o700)

    settings = MapSettings(model=str(tmp_path), python=str(python), process_res=112, timeout_seconds=500)
    async with DepthAnything(settings) as model:
        assert model.why_not_now() is None
        metres = await model.estimate(PICTURE, 60)
        assert children() <= before and python.with_suffix(".runs").read_text() == "\n\n"
    assert metres.shape == (56, 112)
    assert metres == pytest.approx(10, abs=1)  # untrained, it says half of its range


async def test_the_child_is_killed_by_a_timeout_or_a_cancellation(folder):
    before = children()
    async with DepthAnything(MapSettings(model=str(folder), timeout_seconds=0.05)) as model:
        with pytest.raises(Fault, match=r"Depth took over 0\.05 s"):
            await model.estimate(PICTURE, 60)
    async with DepthAnything(MapSettings(model=str(folder))) as model:
        job = asyncio.create_task(model.estimate(PICTURE, 60))
        while children() <= before and not job.done():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        job.cancel()
        await asyncio.wait([job])
    assert job.cancelled() and children() <= before


async def test_a_frame_arrives_unchanged_unless_it_is_too_wide(folder, monkeypatch):
    monkeypatch.setattr("models.depth.ENGINE", "tests.mapping.scenes:EchoEngine")
    picture = np.random.default_rng(0).integers(0, 256, (2160, 3840, 3), np.uint8)
    async with DepthAnything(MapSettings(model=str(folder))) as model:
        assert (await model.estimate(picture, 60) == picture[..., 1]).all()
    async with DepthAnything(MapSettings(model=str(folder), max_input_width=240)) as model:
        assert (await model.estimate(PICTURE, 60)).shape == (135, 240)


async def test_it_says_when_memory_is_short(folder):
    async with DepthAnything(MapSettings(model=str(folder), min_free_megabytes=1e9)) as model:
        assert "free memory" in model.why_not_now()


@pytest.mark.parametrize(
    ("config", "python", "words"),
    [
        ('{"model_name": "da3metric-large"}', None, "pip install --no-deps depth-anything-3"),
        ('{"model_name": "da3metric-large"}', "/absent/python", "map.python"),
        ('{"model_name": "da3-small"}', None, "gives metres"),
        ('{"model_type": "depth_anything", "depth_estimation_type": "relative"}', None, "gives metres"),
        ("{", None, "config.json"),
    ],
)
async def test_what_could_not_run_is_refused_on_opening(folder, config, python, words):
    (folder / "config.json").write_text(config)
    with pytest.raises(Fault, match=words):
        await DepthAnything(MapSettings(model=str(folder), python=python)).__aenter__()
