"""An FP16 TensorRT engine for a checkpoint: built once in the background, and used only if it agrees."""

from __future__ import annotations

import hashlib
import importlib
import importlib.util
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from .ultralytics_setup import ASSETS, CACHE, YOLO

# isort: split
import torch
from filelock import FileLock
from torchvision.ops import box_iou

from ..hosting import child_command

BATCH = 4
SURE, UNSURE = 0.5, 0.3  # what one side is sure of, the other must at least suspect
SAME_BOX = 0.9


def start(checkpoint: Path) -> Path | None:
    """Where the engine is or will appear, or None on a machine that cannot have one."""
    if not (torch.cuda.is_available() and importlib.util.find_spec("tensorrt")):
        return None
    version = importlib.import_module("tensorrt").__version__
    engine = engine_path(checkpoint, torch.cuda.get_device_name(), version)
    if _refusal(engine).exists():
        return None
    if not engine.exists():
        subprocess.Popen(child_command(f"{__name__}:build", str(checkpoint), str(engine)))
    return engine


def engine_path(checkpoint: Path, gpu: str, version: str) -> Path:
    digest = hashlib.sha256(checkpoint.read_bytes()).hexdigest()[:12]
    return CACHE / (re.sub(r"[^\w-]+", "-", f"{checkpoint.stem}-{digest}-{gpu}-trt{version}") + ".engine")


def build(checkpoint: str, target: str) -> None:
    """The target's suffix is the format. A failure leaves its reason beside it, and is not tried again."""
    engine = Path(target)
    with FileLock(f"{engine}.lock"), tempfile.TemporaryDirectory(dir=engine.parent) as scratch:
        if engine.exists():
            return
        try:
            copy = shutil.copy(checkpoint, scratch)  # an export lands beside its checkpoint
            precision = {"quantize": 16, "device": 0} if torch.cuda.is_available() else {}
            built = YOLO(copy).export(
                format=engine.suffix[1:], dynamic=True, batch=BATCH, simplify=False, **precision
            )
            original = YOLO(checkpoint)
            if not agree(original, YOLO(built, task=original.task)):
                raise ValueError("its detections differ from the checkpoint's")
            Path(built).rename(engine)
        except Exception as error:
            _refusal(engine).write_text(f"{type(error).__name__}: {error}\n")


def agree(one: Any, other: Any) -> bool:
    """On the library's own sample photos, of which at least one must show something."""
    photos = sorted(map(str, ASSETS.glob("*.jpg")))
    found = [
        [result.boxes.cpu() for result in model.predict(photos, conf=UNSURE, rect=False, verbose=False)]
        for model in (one, other)
    ]
    same = all(_covers(a, b) and _covers(b, a) for a, b in zip(*found, strict=True))
    return same and any(len(boxes) for boxes in found[0])


def _covers(boxes: Any, others: Any) -> bool:
    sure = boxes[boxes.conf >= SURE]
    same = (box_iou(sure.xyxy, others.xyxy) >= SAME_BOX) & (sure.cls[:, None] == others.cls)
    return bool(same.any(1).all())


def _refusal(engine: Path) -> Path:
    return engine.with_suffix(".refused")
