import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from tests.mapping.scenes import read_ply
from tests.shared import shared

COUNT_CONTEXTS = """
  const original = HTMLCanvasElement.prototype.getContext;
  window.contexts = new Set();
  HTMLCanvasElement.prototype.getContext = function (kind, ...more) {
    const context = original.call(this, kind, ...more);
    if (context && kind != "2d") contexts.add(context);
    return context;
  };"""


def picture(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return Image.open(io.BytesIO(page.locator(".room-map canvas").screenshot())).convert("RGB")


def likeness_to_the_photo(shown):
    """From the first camera's place the map should look like its photo, wherever it has voxels."""
    photo = Image.open(shared("data/depth/dining-room/1-color.png"))
    scale = shown.height / 519  # the view's focal length is its height
    left, top = shown.width / 2 - 325.5 * scale, shown.height / 2 - 253.5 * scale
    ours = np.array(shown.resize((32, 24), Image.BOX, (left, top, left + 640 * scale, top + 480 * scale)))
    drawn = np.abs(ours - np.array([0x3A, 0x3F, 0x4A])).sum(axis=2) > 30
    assert drawn.mean() > 0.5
    return np.corrcoef(ours[drawn].ravel(), np.array(photo.resize((32, 24), Image.BOX))[drawn].ravel())[0, 1]


def test_a_recorded_room_is_shown_with_and_without_webgl(egg, browse):
    assert egg.http.get("/api/map.ply").status_code == 404
    built = egg.json("map", "build", shared("data/depth/dining-room"), "--keep")
    assert len(read_ply(egg.http.get("/api/map.ply").content)[0]) == built["occupied"]

    for flag, painter, contexts in (
        ("--enable-unsafe-swiftshader", "WebGL", 1),
        ("--disable-3d-apis", "2D canvas", 0),
    ):
        page = browse(egg, flag)
        page.add_init_script(COUNT_CONTEXTS)
        page.goto("/vision")
        caption = f"{built['occupied']:,} voxels of 5 cm, {painter}"
        expect(page.locator(".room-map")).to_contain_text(caption, timeout=60_000)
        expect(page.get_by_test_id("map-status")).to_contain_text("The live map is off")
        orbit = picture(page)
        page.get_by_role("button", name="Egg POV").click()
        ahead = picture(page)
        assert (
            likeness_to_the_photo(ahead) > 0.6 > likeness_to_the_photo(ahead.transpose(Image.FLIP_LEFT_RIGHT))
        )
        canvas = page.locator(".room-map canvas")
        canvas.drag_to(canvas, source_position={"x": 300, "y": 200}, target_position={"x": 500, "y": 200})
        assert len({shown.tobytes() for shown in (orbit, ahead, picture(page))}) == 3
        assert page.evaluate("contexts.size") == contexts
        if contexts:
            page.close()

    page.get_by_role("button", name="Erase").click()
    page.get_by_role("dialog").get_by_role("button", name="Erase").click()
    expect(canvas).to_be_hidden(timeout=60_000)
    assert egg.http.get("/api/map.ply").status_code == 404
