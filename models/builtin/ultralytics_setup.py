"""Ultralytics, with its automatic installs, its network probe and its analytics off."""

from __future__ import annotations

import os

import platformdirs

from .torch_setup import MAX_THREADS

CACHE = platformdirs.user_cache_path("egg") / "ultralytics"
CACHE.mkdir(parents=True, exist_ok=True)

# All are read on import.
os.environ.update(YOLO_AUTOINSTALL="false", YOLO_OFFLINE="true", YOLO_VERBOSE="false")
os.environ["YOLO_CONFIG_DIR"] = str(CACHE)
os.environ.setdefault("OMP_NUM_THREADS", str(MAX_THREADS))

import ultralytics  # noqa: E402

ultralytics.settings.update(sync=False)
SAM, YOLO, ASSETS = ultralytics.SAM, ultralytics.YOLO, ultralytics.ASSETS
