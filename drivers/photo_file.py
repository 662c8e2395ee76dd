"""Photos as phones and computers save them. Only their pixels leave this file."""

from __future__ import annotations

import contextlib
import io
import re
from collections.abc import Iterator

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL.ExifTags import Base
from PIL.Image import Transpose

from config.faults import UsageFault

MAX_BYTES = 25 << 20
MAX_PIXELS = 100_000_000
MAX_SIDE = 65_535
SIDE = 1024

_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "MPO": "image/jpeg", "WEBP": "image/webp"}
_DAMAGED = "is damaged or cut short"
_SIGNATURES = {
    rb"\x89PNG|\xff\xd8|RIFF....WEBP": _DAMAGED,
    rb"....ftyp(hei|mif|msf)": "is HEIC",
    rb"....ftypavi": "is AVIF",
    rb"....ftyp": "is a video",
    rb"GIF8": "is a GIF",
    rb"II\*\0|MM\0\*": "is a TIFF or a camera's raw file",
    rb"%PDF": "is a PDF",
    rb"\Z": "is empty",
    rb"": "is not a PNG, JPEG or WebP file",
}
# By EXIF orientation. Pillow's `exif_transpose` also writes the tags back, and fails on a sloppy one.
_TO_UPRIGHT = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_270,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_90,
}
_REMEDY = "save it as JPEG, PNG or WebP"

PIL.Image.MAX_IMAGE_PIXELS = None  # Pillow would warn below the limit that `_opened` enforces


def checked_type(content: bytes, name: str) -> str:
    """The content type of a photo that decodes to its end."""
    with _opened(content, name) as photo:
        photo.load()
        _turn_for(photo)
        return _TYPES[str(photo.format)]


def decode(content: bytes) -> NDArray[np.uint8]:
    """Upright, in BGR, on white where it was transparent, and no larger than `SIDE`."""
    with _opened(content, "The photo") as opened:
        photo: PIL.Image.Image = opened
        if photo.mode == "I;16":  # converting would clip it
            photo = photo.point(lambda level: level / 256)
        photo = photo.convert("RGBA" if photo.has_transparency_data else "RGB")
        shrink = min(1, SIDE / max(photo.size))
        width, height = (max(1, round(side * shrink)) for side in photo.size)
        upright = photo.resize((width, height), reducing_gap=2).convert("RGBA")
        if (turn := _turn_for(opened)) is not None:
            upright = upright.transpose(turn)
    flat = PIL.Image.alpha_composite(PIL.Image.new("RGBA", upright.size, "white"), upright)
    return np.ascontiguousarray(np.asarray(flat)[..., 2::-1])


def _turn_for(photo: PIL.Image.Image) -> Transpose | None:
    return _TO_UPRIGHT.get(photo.getexif().get(Base.Orientation, 1))


@contextlib.contextmanager
def _opened(content: bytes, name: str) -> Iterator[PIL.Image.Image]:
    if len(content) > MAX_BYTES:
        raise UsageFault(f"{name} is over {MAX_BYTES >> 20} MiB", "send a smaller copy")
    try:
        with PIL.Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "WEBP")) as photo:
            if photo.width * photo.height > MAX_PIXELS:
                raise UsageFault(f"{name} is over {MAX_PIXELS // 10**6} megapixels", "send a smaller copy")
            if max(photo.size) > MAX_SIDE:
                raise UsageFault(f"{name} is over {MAX_SIDE:,} pixels on a side", "send a smaller copy")
            photo.draft(None, (SIDE, SIDE))  # a JPEG then decodes at a fraction of its size
            yield photo
    except (OSError, SyntaxError, ValueError, IndexError):
        flaw = next(flaw for start, flaw in _SIGNATURES.items() if re.match(start, content, re.DOTALL))
        raise UsageFault(f"{name} {flaw}", _REMEDY) from None
