"""Whether the environment that runs this has what a depth model needs. It imports none of it."""

from __future__ import annotations

import sys
from importlib.util import find_spec

from config.faults import Fault

_COMMON = {"torch": "torch", "cv2": "opencv-python", "safetensors": "safetensors"}
_VERSION_2 = {"transformers": "transformers"}
_VERSION_3 = {name: name for name in ("addict", "einops", "omegaconf", "tqdm")}
# Its network needs none of the exporters that the package would bring, nor the older NumPy that it pins.
_BARE = "--no-deps depth-anything-3==0.1.1"


def require(architecture: str | None) -> None:
    wanted = _COMMON | (_VERSION_3 if architecture else _VERSION_2)
    installs = [" ".join(package for module, package in wanted.items() if not find_spec(module))]
    if architecture and not find_spec("depth_anything_3"):
        installs.append(_BARE)
    if commands := [f"`{sys.executable} -m pip install {each}`" for each in installs if each]:
        raise Fault("The depth model's libraries are not installed", f"run {' and '.join(commands)}")
