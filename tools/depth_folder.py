"""Reads a folder of recorded frames: camera.json, then 1-depth.png and 1-color.png, and so on."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import numpy as np
from PIL import Image
from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

from behaviors.mapping.frames import CERTAIN, DepthFrame, Pinhole
from behaviors.world.axes import Pose
from config.faults import UsageFault
from config.json_file import read_json

CAMERA_FILE = "camera.json"
LONGEST_SIDE = 8192
FARTHEST_METRES = 1e7
GREY = 160  # for a frame with no colour picture
POSE_FORMAT = "camera-to-world: tx ty tz qx qy qz qw"

_PICTURE = re.compile(r"(\d+(?:\.\d+)?)[-_ ](depth|colou?r|rgb)\.(?:png|jpe?g|tiff?|pgm|ppm|bmp)", re.I)
_SIXTEEN_BIT_GREY = ("I;16", "I;16L", "I;16B", "I")
_Scale = Annotated[float, Field(ge=1e-3, le=1e7)]
_PoseRow = Annotated[
    list[Annotated[float, Field(ge=-FARTHEST_METRES, le=FARTHEST_METRES)]],
    BeforeValidator(lambda row: row.split() if isinstance(row, str) else row),
    Field(min_length=7, max_length=7),
]


class _Camera(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, extra="allow")

    width: int | None = None
    height: int | None = None
    fx: _Scale
    fy: _Scale
    cx: float
    cy: float
    depth_units_per_metre: _Scale = Field(
        validation_alias=AliasChoices("depth_units_per_metre", "depth_units_per_meter")
    )
    pose_format: str | None = None
    poses: dict[Decimal, _PoseRow] | None = None


def read_frames(folder: Path) -> Iterator[DepthFrame]:
    """In the order of their numbers, one in memory at a time."""
    files = _visible_files(folder)
    depths, colours = _pictures(files)
    if not depths:
        raise UsageFault(f"{folder} holds no depth frames", "name them 1-depth.png, 2-depth.png and so on")
    camera_file = next((file for file in files if file.name.lower() == CAMERA_FILE), folder / CAMERA_FILE)
    camera = _camera(camera_file)
    poses = {number: _pose(camera, number, camera_file) for number in depths}
    pinhole, size = Pinhole(camera.fx, camera.fy, camera.cx, camera.cy), (camera.width, camera.height)
    for number, file in sorted(depths.items()):
        depth = _pixels(file, size, is_depth=True)
        size = depth.shape[::-1]
        grey = np.broadcast_to(np.uint8(GREY), (*depth.shape, 3))
        colour = _pixels(colours[number], size, is_depth=False) if number in colours else grey.copy()
        confidence = np.full(depth.shape, CERTAIN, np.uint8)
        yield DepthFrame(depth, camera.depth_units_per_metre, colour, confidence, pinhole, poses[number])


def _visible_files(folder: Path) -> list[Path]:
    try:
        return sorted(file for file in folder.iterdir() if not file.name.startswith("."))
    except OSError as error:
        raise UsageFault(f"Cannot read {folder} ({error.strerror})", "name the folder of frames") from None


def _pictures(files: list[Path]) -> tuple[dict[Decimal, Path], dict[Decimal, Path]]:
    depths: dict[Decimal, Path] = {}
    colours: dict[Decimal, Path] = {}
    for file in files:
        if named := _PICTURE.fullmatch(file.name):
            kind = depths if named[2].lower() == "depth" else colours
            if (other := kind.setdefault(Decimal(named[1]), file)) != file:
                raise UsageFault(f"{other} and {file.name} are both frame {named[1]}", "remove one")
        elif file.suffix.lower() in (".png", ".jpg", ".jpeg"):
            print(f"{file.name} is not named as a frame, and is left out.", file=sys.stderr)
    if depths and (alone := sorted(colours.keys() - depths.keys())):
        print(f"{colours[alone[0]].name} has no depth picture, and is left out.", file=sys.stderr)
    return depths, colours


def _camera(file: Path) -> _Camera:
    remedy = "it needs fx, fy, cx, cy and depth_units_per_metre, and may have poses"
    camera = read_json(file, TypeAdapter(_Camera), remedy)
    if camera.pose_format and _letters(camera.pose_format) != _letters(POSE_FORMAT):
        raise UsageFault(f"{file} has a pose_format that is not read", f"give poses as `{POSE_FORMAT}`")
    if unread := list(camera.model_extra or ()):  # a misspelt `poses` would pile frames up
        print(f"{file.name} has keys that are not read: {ascii(unread)[1:-1][:200]}.", file=sys.stderr)
    return camera


def _letters(text: str) -> str:
    return re.sub("[^a-z]", "", text.lower())


def _pose(camera: _Camera, number: Decimal, file: Path) -> Pose:
    pose = np.eye(4)
    if not camera.poses:
        return pose
    if number not in camera.poses:
        raise UsageFault(f"{file} has poses, but none for frame {number}", "add one, or remove that frame")
    pose[:3, 3], quaternion = np.split(np.array(camera.poses[number]), [3])
    if abs((length := np.linalg.norm(quaternion)) - 1) > 0.05:
        raise UsageFault(
            f"{file}: the rotation of frame {number} is no unit quaternion", f"give `{POSE_FORMAT}`"
        )
    x, y, z, w = quaternion / length
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    pose[:3, :3] += 2 * (w * cross + cross @ cross)
    return pose


def _pixels(file: Path, size: tuple[int | None, ...], is_depth: bool) -> np.ndarray:
    try:
        with Image.open(file) as picture:
            _check(file, picture, size, is_depth)
            picture.verify()  # the checksums, which decoding passes over
        with Image.open(file) as picture:
            pixels = np.array(picture if is_depth or picture.mode == "RGB" else picture.convert("RGB"))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or "it is damaged, or not a picture"
        raise UsageFault(f"Cannot read {file} ({reason})", "copy or record it again") from None
    if is_depth and pixels.dtype != np.uint16 and not 0 <= pixels.min() <= pixels.max() <= 0xFFFF:
        raise UsageFault(f"{file} has values that do not fit 16 bits", "save depth as a 16-bit grey PNG")
    return pixels.astype(np.uint16, copy=False) if is_depth else pixels


def _check(file: Path, picture: Image.Image, size: tuple[int | None, ...], is_depth: bool) -> None:
    if max(picture.size) > LONGEST_SIDE:
        raise UsageFault(
            f"{file} is over {LONGEST_SIDE} pixels on a side", "scale it and its intrinsics down"
        )
    if is_depth and picture.mode not in _SIXTEEN_BIT_GREY:
        kind = {"L": "8-bit", "F": "floating-point"}.get(picture.mode, "an 8-bit or colour picture")
        raise UsageFault(
            f"{file} is {kind}, not 16-bit depth", "save the sensor's values as a 16-bit grey PNG"
        )
    wanted = [side or actual for side, actual in zip(size, picture.size, strict=True)]
    if wanted != list(picture.size):
        raise UsageFault(
            f"{file} is {picture.width}x{picture.height}, but the camera is {wanted[0]}x{wanted[1]}",
            f"make every picture the size that {CAMERA_FILE} is for",
        )
