"""A /dev folder of video nodes, with the kernel's answers and OpenCV's V4L2 capture scripted behind it."""

import errno
import fcntl
import os
import queue
import struct
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from drivers import v4l2

CAPTURE, PLANES, CODEC, METADATA = 0x1, 0x1000, 0x8003, 0x800000


@dataclass
class Node:
    """Each read waits for the next of `pictures`: an image, or None for a failure."""

    caps: int = CAPTURE
    bandwidth: float = float("inf")  # pixels a second
    errors: dict = field(default_factory=dict)  # ioctl to errno
    pictures: queue.Queue = field(default_factory=queue.Queue)
    mode: dict = field(default_factory=dict)
    reads: int = 0  # begun
    conversions: int = 0
    captures_open: int = 0

    def send(self, *shades):
        for shade in shades:
            self.pictures.put(np.full((48, 64, 3), shade, np.uint8))

    def refusal(self, request):
        if request == 0x40045612 and np.prod(list(self.mode.values())) > self.bandwidth:
            return errno.ENOSPC
        return self.errors.get(request)


class FakeDev:
    def __init__(self, root, monkeypatch):
        self.root = root
        self.nodes = {}
        (root / "v4l/by-path").mkdir(parents=True)
        monkeypatch.setattr(v4l2, "DEV", root)
        monkeypatch.setattr(fcntl, "ioctl", self._ioctl)
        monkeypatch.setattr(cv2, "VideoCapture", lambda path, api: Capture(self.nodes[Path(path).resolve()]))

    def plug(self, number, *sockets, **behaviour):
        path = self.root / f"video{number}"
        path.touch()
        for socket in sockets:
            (self.root / "v4l/by-path" / socket).symlink_to(f"../../{path.name}")
        self.nodes[path] = Node(**behaviour)
        return self.nodes[path]

    def unplug_all(self):
        for path in list(self.root.rglob("*video*")):
            path.unlink()

    def _ioctl(self, descriptor, request, argument):
        assert len(argument) == request >> 16 & 0x3FFF
        node = self.nodes[Path(f"/proc/self/fd/{descriptor}").readlink()]
        if code := node.refusal(request):
            raise OSError(code, os.strerror(code))
        answer = bytearray(argument)
        if request == 0x80685600:
            answer[16:22] = b"Webcam"
            struct.pack_into("II", answer, 84, 0x80000000 | CAPTURE | METADATA, node.caps)
        return bytes(answer)


class Capture:
    def __init__(self, node):
        self.node = node
        self.get, self.set = node.mode.get, node.mode.__setitem__
        node.captures_open += 1

    def grab(self):
        if self.node.refusal(0xC0145608) or self.node.refusal(0x40045612):
            return False
        self.node.reads += 1
        self.picture = self.node.pictures.get()
        return self.picture is not None

    def retrieve(self):
        self.node.conversions += 1
        return True, self.picture

    def release(self):
        self.node.captures_open -= 1
