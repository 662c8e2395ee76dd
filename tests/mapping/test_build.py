import json
import shutil

import pytest
from PIL import Image

from config.faults import UsageFault
from tests.mapping.scenes import HEIGHT, WIDTH, read_ply, save, wall
from tests.running import Egg
from tests.shared import shared
from tools.depth_folder import read_frames
from tools.map_building import build

STILL, TO_THE_LEFT = [0, 0, 0, 0, 0, 0, 1], [0, 0, 1, 0, -0.7071068, 0, 0.7071068]


@pytest.fixture
def folder(tmp_path):
    frames = wall(2.02, (200, 30, 30)), wall(1.02, (30, 200, 30))
    return save(tmp_path / "my room", *frames, poses={"1": STILL, "2": TO_THE_LEFT})


def edit_camera(folder, encoding="utf-8", **changes):
    file = folder / "camera.json"
    camera = {key: value for key, value in (json.loads(file.read_text()) | changes).items() if value != "out"}
    file.write_text(json.dumps(camera, indent=2), encoding, newline="\r\n")


def test_the_command_fuses_at_the_poses_and_exports(folder, tmp_path):
    egg = Egg(tmp_path)
    report = egg.json("map", "build", folder, "--voxel", 0.1, "--stride", 2, "--out", "room.ply")
    points, colours = read_ply((tmp_path / "room.ply").read_bytes())
    assert report["occupied"] == len(points) and report["free"] > len(points)
    assert [list(frame) for frame in report["frames"]] == [["integrate_ms"]] * 2
    assert points[colours[:, 0] == 200][:, 2] == pytest.approx(2.05)
    assert points[colours[:, 1] == 200][:, 0] == pytest.approx(-1.05)
    assert not egg.data_dir.exists()

    for wrong in (["--voxel", "nan"], ["--out", folder / "1-depth.png"]):
        refused = egg.cli("map", "build", folder, *wrong)
        assert refused.returncode == 2 and refused.stderr.count("\n") == 1


# What OctoMap 1.9.7 gives at 5 cm and 6 m.
@pytest.mark.parametrize(
    ("room", "occupied", "free"), [("desk", 7385, 36930), ("dining-room", 29041, 200128)]
)
def test_the_recorded_rooms_have_octomaps_counts(room, occupied, free):
    built = build(shared(f"data/depth/{room}"), 0.05, 1, 6)
    assert (len(built.room.points), built.free) == pytest.approx((occupied, free), rel=0.005)


def rename(folder, *names):
    for old, new in zip(names[::2], names[1::2], strict=True):
        (folder / old).rename(folder / new)


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: edit_camera(folder, "utf-8-sig"),
        lambda folder: edit_camera(folder, "utf-16"),
        lambda folder: edit_camera(
            folder, width="out", height="out", note="mine", depth_units_per_metre="1000"
        ),
        lambda folder: edit_camera(folder, depth_units_per_metre="out", depth_units_per_meter=1e3),
        lambda folder: edit_camera(folder, poses={"001": "0 0 0 0 0 0 1", "2": TO_THE_LEFT, "3": STILL}),
        lambda folder: rename(folder, "1-depth.png", "0001_Depth.PNG", "1-color.png", "1-rgb.png"),
        lambda folder: [(folder / name).write_text("x") for name in ("._1-depth.png", "Thumbs.db", "a.png")],
        lambda folder: Image.open(file := folder / "1-color.png").convert("RGBA").save(file),
    ],
)
def test_folders_as_people_save_them_give_the_same_map(folder, change):
    expected = build(folder, 0.1, 1, 6).room.to_ply()
    change(folder)
    assert build(folder, 0.1, 1, 6).room.to_ply() == expected


def test_frames_go_in_the_order_of_their_numbers_and_colour_is_optional(tmp_path):
    folder = save(tmp_path, *(wall(metres) for metres in range(1, 12)))
    (folder / "2-color.png").unlink()
    assert [frame.depth[0, 0] for frame in read_frames(folder)] == list(range(1000, 12_000, 1000))


def test_a_misspelt_key_is_pointed_out(folder, capsys):
    edit_camera(folder, poses="out", pose={"1": STILL})
    list(read_frames(folder))
    assert "not read: 'pose'" in capsys.readouterr().err


def flip_a_byte(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("2-depth.png", lambda file: file.write_bytes(file.read_bytes()[:80]), "damaged"),
        ("2-depth.png", lambda file: file.write_bytes(b""), "damaged"),
        ("2-depth.png", flip_a_byte, "damaged"),
        ("2-depth.png", lambda file: Image.new("L", (WIDTH, HEIGHT)).save(file), "is 8-bit"),
        ("2-depth.png", lambda file: Image.new("RGB", (WIDTH, HEIGHT)).save(file), "not 16-bit depth"),
        (
            "1-depth.png",
            lambda file: Image.new("I;16", (48, 36)).save(file),
            "48x36, but the camera is 96x72",
        ),
        ("1-depth.png", lambda file: Image.new("I;16", (9000, 1)).save(file), "over 8192"),
        ("1-color.png", lambda file: Image.new("RGB", (48, 36)).save(file), "48x36, but the camera is 96x72"),
        ("1-depth.png", lambda file: shutil.copy(file, file.with_name("01-depth.png")), "both frame 1"),
        ("camera.json", lambda file: file.unlink(), "No such file"),
        ("camera.json", lambda file: file.write_text('{\n"fx": 5,\n}'), "line [23]"),
        ("camera.json", lambda file: edit_camera(file.parent, fx=0), "fx"),
        ("camera.json", lambda file: edit_camera(file.parent, cx=float("nan")), "cx"),
        ("camera.json", lambda file: edit_camera(file.parent, poses={"1": STILL}), "none for frame 2"),
        ("camera.json", lambda file: edit_camera(file.parent, poses={"1": [0] * 7}), "no unit quaternion"),
        ("camera.json", lambda file: edit_camera(file.parent, pose_format="world-to-camera"), "pose_format"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(folder, name, damage, cause):
    damage(folder / name)
    with pytest.raises(UsageFault, match=cause) as refusal:
        list(read_frames(folder))
    assert name in refusal.value.cause


def test_a_frame_with_no_readings_adds_nothing(tmp_path):
    built = build(save(tmp_path, wall(0), wall(7)), 0.05, 1, 6)
    assert (len(built.room.points), built.free) == (0, 0) and "No reading is within range" in str(built)
