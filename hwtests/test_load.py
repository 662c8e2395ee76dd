from __future__ import annotations

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass

import psutil
import pytest

from config.faults import Fault
from controller.devices import Devices
from controller.wiring import camera_component
from drivers import gauges

from .rig import Rig

SAMPLE_SECONDS = 1.0
HOTTEST_CELSIUS = 95
LEAST_FREE_MB = 200
MOST_GROWTH_MB = 200
LEAST_SHARE_OF_PACE = 0.6


@dataclass(frozen=True)
class Sample:
    frames_a_second: float
    celsius: float | None  # of the hottest sensor
    free_mb: float
    used_mb: float  # by this process and the detector's


async def sustain(devices: Devices, seconds: float) -> list[Sample]:
    """The detector is given every camera's newest frame, over and over, with no pause."""
    samples: list[Sample] = []
    async with devices.opened():
        cameras = dict(devices.components)
        detector = cameras.pop("detector")
        end = time.monotonic() + seconds
        while (began := time.monotonic()) < end:
            analysed = 0
            while (elapsed := time.monotonic() - began) < SAMPLE_SECONDS:
                for part in devices.down:
                    raise part.machine.fault or Fault(f"The {part.name} stopped", "test it alone")
                frames = [frame for each in cameras.values() if each.part and (frame := each.part.latest())]
                async with detector.use() as model:
                    analysed += len(await asyncio.gather(*(model.detect(frame.image) for frame in frames)))
                await asyncio.sleep(0)
                for part in devices.components.values():
                    part.check_deadline()
            free, used = psutil.virtual_memory().available, gauges.own_memory_bytes()
            samples.append(Sample(analysed / elapsed, gauges.hottest_celsius(), free / 1e6, used / 1e6))
    return samples


@pytest.fixture(scope="module")
def samples(rig: Rig) -> list[Sample]:
    names = ["detector", *(camera_component(camera.id) for camera in rig.cameras())]
    rig.borrower.borrow("detector")
    seconds = rig.settings.hardware.load_seconds
    rig.reporter.tell(f"Detecting at full speed for {seconds:g} s.")
    return asyncio.run(sustain(Devices(rig.settings, names), seconds))


def test_pace(rig: Rig, samples: Sequence[Sample]) -> None:
    third = max(1, len(samples) // 3)
    first, last = (
        sum(each.frames_a_second for each in part) / third for part in (samples[:third], samples[-third:])
    )
    found = f"{first:.1f} frames a second at first, and {last:.1f} at last"
    if last <= LEAST_SHARE_OF_PACE * first:
        raise Fault(found, "check its cooling and its power supply")
    rig.reporter.note(found)


def test_temperature(rig: Rig, samples: Sequence[Sample]) -> None:
    if not (readings := [each.celsius for each in samples if each.celsius is not None]):
        pytest.skip("There is no temperature sensor")
    found = f"It went from {readings[0]:.0f} to {max(readings):.0f} °C"
    if max(readings) >= HOTTEST_CELSIUS:
        raise Fault(found, "clear its fan and its vents, or choose a lower power mode")
    rig.reporter.note(found)


def test_memory(rig: Rig, samples: Sequence[Sample]) -> None:
    """Growth is counted from halfway, when caches have filled."""
    free, growth = (
        min(each.free_mb for each in samples),
        samples[-1].used_mb - samples[len(samples) // 2].used_mb,
    )
    if free < LEAST_FREE_MB:
        raise Fault(f"Only {free:.0f} MB stayed free", "choose smaller models, or stop other programs")
    if growth > MOST_GROWTH_MB:
        raise Fault(
            f"Memory in use grew by {growth:.0f} MB in the second half", "report it, with the settings"
        )
    rig.reporter.note(f"{free:,.0f} MB stayed free; use changed by {growth:+.0f} MB in the second half")
