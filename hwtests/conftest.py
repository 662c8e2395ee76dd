from __future__ import annotations

import pytest

from config.settings import CameraSettings

from .rig import RIG, Rig


@pytest.fixture(scope="session")
def rig(pytestconfig: pytest.Config) -> Rig:
    return pytestconfig.stash[RIG]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "camera" in metafunc.fixturenames and (cameras := metafunc.config.stash[RIG].settings.cameras):
        metafunc.parametrize("camera", cameras, ids=[camera.id for camera in cameras], indirect=True)


@pytest.fixture(scope="module")
def camera(request: pytest.FixtureRequest, rig: Rig) -> CameraSettings:
    """Each in turn, borrowed."""
    rig.cameras()
    return request.param
