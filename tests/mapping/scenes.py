"""Depth of a made-up room, worked out exactly."""

import json

import numpy as np
from PIL import Image

from behaviors.mapping.frames import CERTAIN, DepthFrame, Pinhole
from behaviors.world.axes import turned

WIDTH, HEIGHT = 96, 72
# Each wall's distance and colour, by the yaw that faces it.
WALLS = {
    0: (2.02, (200, 30, 30)),
    90: (1.02, (30, 200, 30)),
    180: (3.02, (30, 30, 200)),
    -90: (1.52, (200, 200, 30)),
}


def wall(metres, colour=(90, 90, 90), yaw=0, confidence=CERTAIN, thing_at=None, degrees=30):
    """A wall square to the camera, and perhaps a white thing before its middle."""
    depth = np.full((HEIGHT, WIDTH), round(metres * 1000), np.uint16)
    colours = np.full((HEIGHT, WIDTH, 3), colour, np.uint8)
    if thing_at:
        depth[20:52, 30:66], colours[20:52, 30:66] = round(thing_at * 1000), 255
    certainty = np.full(depth.shape, confidence, np.uint8)
    return DepthFrame(depth, 1000, colours, certainty, Pinhole.spanning(degrees, WIDTH, HEIGHT), turned(yaw))


def save(folder, *frames, **more):
    folder.mkdir(exist_ok=True)
    camera = {"width": WIDTH, "height": HEIGHT, **vars(frames[0].pinhole), "depth_units_per_metre": 1000}
    (folder / "camera.json").write_text(json.dumps(camera | more))
    for number, frame in enumerate(frames, 1):
        Image.fromarray(frame.depth).save(folder / f"{number}-depth.png")
        Image.fromarray(frame.colour).save(folder / f"{number}-color.png")
    return folder


def read_ply(content):
    header, _, body = content.partition(b"end_header\n")
    vertices = np.frombuffer(body, [("point", "<f4", 3), ("colour", "u1", 3)])
    assert f"element vertex {len(vertices)}\n".encode() in header
    return vertices["point"], vertices["colour"]


class EchoEngine:
    """Gives a picture's green back as its depth."""

    def __init__(self, *_):
        pass

    def estimate(self, pixels, shape, *_):
        return np.frombuffer(pixels, np.uint8)[1::3].astype(np.float32).tobytes(), shape[:2]
