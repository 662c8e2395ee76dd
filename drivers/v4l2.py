"""Finding cameras, and asking the kernel what OpenCV keeps to itself. Numbers are from linux/videodev2.h."""

from __future__ import annotations

import fcntl
import os
import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from config.settings import CameraSettings, Rotation, Settings

DEV = Path("/dev")

VIDIOC_QUERYCAP = 0x80685600
VIDIOC_REQBUFS = 0xC0145608
VIDIOC_STREAMON = 0x40045612

_CAPABILITY = struct.Struct("16x32s36xII12x")  # card, capabilities, device_caps
_CAN_CAPTURE, _CAN_CAPTURE_PLANES, _HAS_DEVICE_CAPS = 0x1, 0x1000, 0x80000000
_CAN_OUTPUT = 0x2 | 0x2000 | 0x4000 | 0x8000  # with planes or without, alone or memory-to-memory
_BUFFER_CAPTURE, _BUFFER_CAPTURE_PLANES, _MEMORY_MMAP = 1, 9, 1


@dataclass(frozen=True)
class Capabilities:
    card: str
    bits: int

    @property
    def is_camera(self) -> bool:
        """A metadata node cannot capture, and a codec also takes frames in."""
        return bool(self.bits & (_CAN_CAPTURE | _CAN_CAPTURE_PLANES)) and not self.bits & _CAN_OUTPUT


def device_path(source: str) -> Path | None:
    """The node that a camera's `source` names, or None for a URL or a file."""
    if source.isdecimal():
        return DEV / f"video{int(source)}"
    target = Path(os.path.realpath(source))  # a link under v4l/ goes when its camera is unplugged
    return Path(source) if target.parent == DEV or target.is_relative_to(DEV / "v4l") else None


def discover(listed: Sequence[CameraSettings], rotation_degrees: Rotation = 0) -> list[CameraSettings]:
    """The cameras that are plugged in and not in `listed`, each named after its socket.

    Node numbers change with a replug, and identical cameras often share a serial number.
    """
    taken = {os.path.realpath(path) for camera in listed if (path := device_path(camera.source))}
    ids = {camera.id for camera in listed}
    sockets = {os.path.realpath(link): link for link in sorted(DEV.glob("v4l/by-path/*"), reverse=True)}
    found = []
    for node in sorted(DEV.glob("video[0-9]*")):
        link = sockets.get(str(node), node)
        camera = CameraSettings(id=_id_for(link), source=str(link), rotation_degrees=rotation_degrees)
        if str(node) not in taken and camera.id not in ids and _may_be_camera(node):
            found.append(camera)
    return found


def capabilities(path: Path) -> Capabilities:
    """Raises `OSError` for a node that is absent, forbidden or not V4L2's."""
    with _opened(path) as node:
        answer = fcntl.ioctl(node, VIDIOC_QUERYCAP, bytes(_CAPABILITY.size))
    card, whole_device, this_node = _CAPABILITY.unpack(answer)
    bits = this_node if whole_device & _HAS_DEVICE_CAPS else whole_device
    return Capabilities(card.split(b"\0")[0].decode(errors="replace"), bits)


def try_streaming(path: Path) -> None:
    """Start a stream in the mode last set and drop it again, raising the kernel's `OSError` if it refuses."""
    planes = capabilities(path).bits & _CAN_CAPTURE_PLANES
    kind = _BUFFER_CAPTURE_PLANES if planes else _BUFFER_CAPTURE
    with _opened(path) as node:
        fcntl.ioctl(node, VIDIOC_REQBUFS, struct.pack("III8x", 2, kind, _MEMORY_MMAP))
        fcntl.ioctl(node, VIDIOC_STREAMON, struct.pack("I", kind))


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    node = os.open(path, os.O_RDWR | os.O_NONBLOCK)
    try:
        yield node
    finally:
        os.close(node)


def _may_be_camera(node: Path) -> bool:
    try:
        return capabilities(node).is_camera
    except PermissionError:
        return True  # so that opening it tells the person about the permission
    except OSError:
        return False


def _id_for(link: Path) -> str:
    if link.parent == DEV:
        return f"camera-{link.name}"
    # Newer udev rules link each socket twice, as `-usb-` and as `-usbv2-`.
    socket = re.sub(r"-usbv\d-", "-usb-", link.name)
    return f"camera-{zlib.crc32(socket.encode()) & 0xFFFFFF:06x}"


def with_discovered_cameras(settings: Settings) -> Settings:
    discovery = settings.camera_discovery
    found = discover(settings.cameras, discovery.rotation_degrees) if discovery.enabled else []
    return settings.model_copy(update={"cameras": (*settings.cameras, *found)})


class Hotplug:
    """Notices cameras that are plugged in later. Nodes are opened only when the list of them has changed."""

    def __init__(self, listed: Sequence[CameraSettings], rotation_degrees: Rotation = 0) -> None:
        self._listed, self._rotation_degrees = list(listed), rotation_degrees
        self._examined: list[tuple[Path, int]] = []
        self._seen = self._examined

    def poll(self) -> list[CameraSettings]:
        """A change must last from one poll to the next, since udev links a node a moment after it appears."""
        with suppress(FileNotFoundError):  # unplugged just now
            before, self._seen = (
                self._seen,
                [(node, node.stat().st_ino) for node in sorted(DEV.glob("video*"))],
            )
            if self._seen == before != self._examined:
                self._examined = self._seen
                self._listed += (found := discover(self._listed, self._rotation_degrees))
                return found
        return []
