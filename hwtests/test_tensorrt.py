from __future__ import annotations

import asyncio
from pathlib import Path

import pytest

from config.faults import Fault
from controller.audit import gpu
from models import weights
from models.worker import Worker

from .rig import Rig

LOADING_SECONDS = 300


async def _compare(checkpoints: list[Path]) -> list[str]:
    figures = []
    async with Worker(gpu.PROBE, timeout_seconds=LOADING_SECONDS) as probe:
        await probe.call("cuda")
        for checkpoint in checkpoints:
            engine = await probe.call("engine", weights.checkpoint(str(checkpoint)))
            if (check := gpu.engine(checkpoint, engine)).status != "pass":
                raise Fault(f"{checkpoint.name}: {check.detail}", check.remedy)
            agrees, in_torch, in_engine = await probe.call("compare", checkpoint, engine)
            if not agrees:
                cause = f"The engine for {checkpoint.name} finds other things than the checkpoint"
                raise Fault(cause, f"delete {engine}, and it is built again")
            figures.append(
                f"{checkpoint.stem}: {1000 * in_engine:.0f} ms, and {1000 * in_torch:.0f} in Torch"
            )
    return figures


def test_agrees_with_torch(rig: Rig) -> None:
    if not gpu.is_present():
        rig.absent("gpu", gpu.NO_GPU)
    if not (checkpoints := gpu.engine_sources(rig.settings)):
        pytest.skip(gpu.NO_ENGINES)
    rig.borrower.borrow("detector")
    rig.reporter.note("; ".join(asyncio.run(_compare(checkpoints))))
