"""The three kinds of video source, each opened through OpenCV as far as its first frame.

`name` stands for the source in faults, since even a mistyped URL can hold a password.
"""

from __future__ import annotations

import errno
import os
from collections.abc import Callable
from pathlib import Path

import cv2

from config.faults import Fault, UsageFault

from . import v4l2

DEVICE_MODES = ((640, 480, 30), (640, 480, 15), (320, 240, 15))  # width, height, frames a second
STREAM_OPEN_SECONDS = 8  # opening waits for a key frame, and those can be seconds apart
READ_SECONDS = 3

FirstRead = Callable[[cv2.VideoCapture], bool]  # `grab`, by a caller that wants to time it

# Both libraries print addresses, and a line for every damaged packet. OpenCV 4.8 has no `utils.logging`.
getattr(cv2.utils, "logging", cv2).setLogLevel(0)
os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
# Without this, one unreachable stream holds a lock that every other source needs in order to open.
os.environ["OPENCV_FFMPEG_IS_THREAD_SAFE"] = "1"
os.environ["OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT"] = str(READ_SECONDS)

_TEXT_DRAWN_AS_VIDEO = cv2.VideoWriter.fourcc(*"ansi")  # what FFmpeg makes of a .txt file
_MODE_SETTINGS = (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FPS)
_DEVICE_TROUBLES = {
    errno.ENOENT: ("is not plugged in", "connect it, or correct its source"),
    errno.ENODEV: ("is not plugged in", "connect it, or correct its source"),
    errno.EACCES: ("may not be opened by this user", "join the video group and sign in again"),
    errno.EBUSY: ("is in use", "close the other program that uses it"),
    errno.ENOSPC: (
        "has too little USB bandwidth, even in its smallest mode",
        "move it to a port on another USB controller, or unplug another camera",
    ),
}


def no_picture(name: str) -> Fault:
    return Fault(f"{name} opens but gives no picture", "replug it, or try another cable")


def open_device(path: Path, name: str, size: tuple[int, int] | None, read: FirstRead) -> cv2.VideoCapture:
    """A V4L2 camera, in the largest mode that its USB bus has room for."""
    wanted = [(*size, 30), (*size, 15)] if size else []
    smaller = [mode for mode in DEVICE_MODES if not size or mode[0] < size[0]]
    for mode in wanted + smaller:
        try:
            return _open_in_mode(path, name, mode, read)
        except OSError as error:
            refusal = error
            if refusal.errno != errno.ENOSPC:
                break
    other = (f"cannot be opened ({refusal.strerror})", "check that its source is a camera, and replug it")
    cause, remedy = _DEVICE_TROUBLES.get(refusal.errno or 0, other)
    raise Fault(f"{name} {cause}", remedy)


def _open_in_mode(path: Path, name: str, mode: tuple[int, int, int], read: FirstRead) -> cv2.VideoCapture:
    if not v4l2.capabilities(path).is_camera:
        raise Fault(f"{name} names a video node that gives no pictures", "try the node numbered one lower")
    capture = cv2.VideoCapture(str(path), cv2.CAP_V4L2)
    # Forcing a pixel format breaks some cameras.
    for setting, value in zip(_MODE_SETTINGS, mode, strict=True):
        capture.set(setting, value)
    if read(capture):
        return capture
    capture.release()
    v4l2.try_streaming(path)  # OpenCV does not say why it failed
    raise no_picture(name)


def open_stream(url: str, name: str) -> cv2.VideoCapture:
    options = [
        *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, STREAM_OPEN_SECONDS * 1000),
        *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, READ_SECONDS * 1000),
        *(cv2.CAP_PROP_N_THREADS, 2),  # each decoding thread holds a frame back
    ]
    capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, options)
    if not capture.grab():
        raise Fault(f"{name} sends no video", "check that it is on, and its address, user name and password")
    return capture


def open_file(path: Path, name: str) -> cv2.VideoCapture:
    if not os.path.isfile(path):  # noqa: PTH113 (`Path.is_file` raises in a forbidden folder)
        raise UsageFault(f"{name} is not a file", "check its path")
    # An absolute path keeps FFmpeg from taking the start of a file's name for a protocol.
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    if not capture.grab() or capture.get(cv2.CAP_PROP_FOURCC) == _TEXT_DRAWN_AS_VIDEO:
        raise UsageFault(f"{name} holds no video that can be read", "use an ordinary MP4, MKV or AVI file")
    return capture


def frame_time(capture: cv2.VideoCapture, previous: float) -> float:
    """Seconds into a file of the frame just grabbed. A bare stream has a rate but no timestamps."""
    stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
    return stamp if stamp > previous else previous + 1 / capture.get(cv2.CAP_PROP_FPS)
