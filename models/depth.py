"""Metric depth from one picture. Each estimate has a child of its own, so its memory goes back at once."""

from __future__ import annotations

import asyncio
import json
import math
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import numpy as np
import psutil
from numpy.typing import NDArray

from config.faults import Fault
from config.mapping import MapSettings

from . import weights
from .builtin.depth_libraries import require
from .detector import within
from .lenses import NICENESS
from .manifest import MODELS
from .roles import Backend, Image
from .worker import Worker

Metres = NDArray[np.float32]  # along the camera's axis, for each pixel

ENGINE = f"{__package__}.builtin.depth_engine:Depth"
WEIGHTS_FILE = "model.safetensors"
# What a child takes: Torch, and its weights as read, as loaded and at work.
TORCH_MEGABYTES, TIMES_THE_WEIGHTS = 500, 3


def needed(settings: MapSettings) -> list[str]:
    return [settings.model] if settings.enabled and settings.model in MODELS else []


class DepthEstimator(Backend, Protocol):
    def why_not_now(self) -> str | None: ...

    async def estimate(self, image: Image, degrees_across: float) -> Metres:
        """At the model's own size, which covers the whole picture."""


class DepthAnything:
    """Opening it only checks that it could run."""

    def __init__(self, settings: MapSettings) -> None:
        self._settings = settings
        self.description = f"Depth from {Path(settings.model).name}"
        self._python = os.path.expanduser(settings.python or sys.executable)  # noqa: PTH111 (it never raises)

    async def __aenter__(self) -> DepthAnything:
        self._folder = weights.folder(self._settings.model)
        self._architecture, megabytes = await asyncio.to_thread(_inspect, self._folder)
        wanted = self._settings.min_free_megabytes
        self._needs_megabytes = TORCH_MEGABYTES + TIMES_THE_WEIGHTS * megabytes if wanted is None else wanted
        try:
            async with Worker(require, self._architecture, python=self._python):
                return self
        except OSError as error:
            raise Fault(
                f"{self._python} cannot be run ({error.strerror})",
                "set map.python to the bin/python of a virtual environment",
            ) from None

    async def __aexit__(self, *_: object) -> None:
        """Nothing stays open."""

    async def watch(self, fresh: Callable[[], None]) -> None:
        await asyncio.Future()

    def why_not_now(self) -> str | None:
        if psutil.virtual_memory().available < self._needs_megabytes * 1e6:
            return f"depth needs {self._needs_megabytes:,.0f} MB of free memory"
        return None

    async def estimate(self, image: Image, degrees_across: float) -> Metres:
        seconds = self._settings.timeout_seconds
        try:
            return await asyncio.wait_for(self._in_a_child(image, degrees_across), seconds)
        except asyncio.TimeoutError:
            raise Fault(
                f"Depth took over {seconds:g} s",
                "lower map.process_res, choose a smaller map.model, or raise map.timeout_seconds",
            ) from None

    async def _in_a_child(self, image: Image, degrees_across: float) -> Metres:
        """Pixels cross as bytes, since the other environment may have another NumPy."""
        longest = round(max(image.shape) * self._settings.max_input_width / image.shape[1])
        image = await asyncio.to_thread(within, image, longest)
        picture = await asyncio.to_thread(image.tobytes), image.shape
        arguments = str(self._folder), self._architecture
        async with Worker(
            ENGINE, *arguments, niceness=NICENESS, timeout_seconds=math.inf, python=self._python
        ) as child:
            metres, shape = await child.call("estimate", *picture, self._settings.process_res, degrees_across)
        return np.frombuffer(metres, np.float32).reshape(shape)


def _inspect(folder: Path) -> tuple[str | None, float]:
    """The name of a Depth Anything 3 architecture, or none for version 2; and the weights' megabytes."""
    remedy = "set map.model to a depth model from `egg-controller models list`, or a folder with its files"
    try:
        config = dict(json.loads((folder / "config.json").read_bytes()))
        megabytes = (folder / WEIGHTS_FILE).stat().st_size / 1e6
    except (OSError, ValueError, TypeError):
        raise Fault(f"{folder} lacks a readable config.json or {WEIGHTS_FILE}", remedy) from None
    if str(config.get("model_name")).startswith("da3metric"):
        return config["model_name"], megabytes
    if (config.get("model_type"), config.get("depth_estimation_type")) == ("depth_anything", "metric"):
        return None, megabytes
    raise Fault(f"{folder} is not a Depth Anything model that gives metres", remedy)
