"""What Torch and TensorRT make of this machine. It runs in a `Worker`, so their memory leaves with it."""

from __future__ import annotations

import importlib.util
import time
from pathlib import Path
from typing import Any

from config.faults import Fault

TIMED_PASSES = 5


class GpuProbe:
    def cuda(self) -> str:
        """The proof is a device's name, never a version string."""
        import torch

        if not torch.cuda.is_available():
            if torch.version.cuda is None:
                raise Fault(f"Torch {torch.__version__} has no CUDA", "run `./egg bootstrap` to put it back")
            raise Fault(
                f"Torch, built for CUDA {torch.version.cuda}, finds no GPU",
                "reboot; if that does not help, run `./egg bootstrap` for a Torch that matches the driver",
            )
        try:
            torch.zeros(1).numpy()
        except RuntimeError:
            raise Fault("This Torch cannot use the installed NumPy", "install `numpy<2`") from None
        return f"{torch.cuda.get_device_name()}, Torch {torch.__version__}, CUDA {torch.version.cuda}"

    def engine(self, checkpoint: Path) -> Path | None:
        """Where this GPU's engine for the checkpoint belongs, if TensorRT is installed."""
        if not importlib.util.find_spec("tensorrt"):
            return None
        import tensorrt
        import torch

        from .tensorrt_build import engine_path

        return engine_path(checkpoint, torch.cuda.get_device_name(), tensorrt.__version__)

    def compare(self, checkpoint: Path, engine: Path) -> tuple[bool, float, float]:
        """Whether the two find the same things, and the seconds that a picture takes with each."""
        from .tensorrt_build import agree
        from .ultralytics_setup import ASSETS, YOLO

        def seconds(model: Any) -> float:
            began = time.perf_counter()
            for _ in range(TIMED_PASSES):
                model.predict(ASSETS / "bus.jpg", verbose=False)
            return (time.perf_counter() - began) / TIMED_PASSES

        original = YOLO(checkpoint)
        built = YOLO(engine, task=original.task)
        return agree(original, built), seconds(original), seconds(built)
