"""The real models where they can be downloaded, and untrained ones of the same shape where they cannot."""

import asyncio
import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save

from behaviors.learn.objects import Verdict
from behaviors.learn.text import is_strong
from behaviors.sense import shapes
from behaviors.sense.bearing import Bearing
from config.faults import Fault
from config.settings import Settings, VisionSettings, VlmSettings
from drivers.video_file import VideoFile
from models import backends, lenses, weights
from models.detector import MODEL, open_detector, open_yolo
from tests.eyes.room import Room, person
from tests.shared import shared
from tools.bench import vision_stand_ins
from tools.bench.vision_quality import words


def frame(video, seconds):
    file = VideoFile(shared(f"data/video/{video}.mp4"))
    file.advance_to(seconds)
    return file.latest().image


def in_a_child(code, *arguments):
    """These libraries change the environment of the process that imports them."""
    child = subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True)
    assert child.returncode == 0, child.stderr[-3000:]
    return child.stdout


@pytest.fixture(scope="module")
def pose_checkpoint():
    return vision_stand_ins.pose_checkpoint()


UNTRAINED = """
import json, sys
from pathlib import Path
from models.builtin.ultralytics_setup import YOLO
import open_clip, torch
from safetensors.torch import save_file
from ultralytics.models.sam.build import build_mobile_sam

torch.manual_seed(0)
folder = Path(sys.argv[1])
segmenter = YOLO("yolo11n-seg.yaml")
head = segmenter.model.model[-1]
head.cv3[-1][-1].bias.data[0] = 5  # it finds class 0 everywhere,
head.cv4[-1][-1].bias.data[:] = head.proto.cv3.bn.bias.data[:] = 1  # with a mask that fills the box
segmenter.save(folder / "seg.pt")
torch.save(build_mobile_sam().state_dict(), folder / "mobile_sam.pt")
small = {"width": 64, "layers": 1}
shape = {"embed_dim": 16, "vision_cfg": small | {"image_size": 64, "patch_size": 32}, "text_cfg": small}
(folder / "clip").mkdir()
(folder / "clip/open_clip_config.json").write_text(json.dumps({"model_cfg": shape}))
clip = open_clip.CLIP(**shape, init_logit_scale=9)
save_file(clip.state_dict(), folder / "clip/open_clip_model.safetensors")
"""


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("untrained")
    in_a_child(UNTRAINED, folder)
    return folder


async def test_pose_on_real_people_in_one_batch(pose_checkpoint):
    pictures = [frame("one-by-one-person-detection", t) for t in (1, 10)] + [frame("signing-book", 1)]
    async with open_yolo(str(pose_checkpoint)) as pose:
        calls, call = [], pose._worker.call
        pose._worker.call = lambda *arguments: calls.append(arguments) or call(*arguments)
        nobody, [from_behind], [signer] = await asyncio.gather(*map(pose.detect, pictures))
    assert nobody == [] and len(calls) == 1
    assert Bearing.of(from_behind.joints) == Bearing("standing", "away")
    assert Bearing.of(signer.joints) == Bearing("unknown", "device")


EXPORT = """
import itertools, sys
from pathlib import Path
from models.builtin import tensorrt_build, yolo_engine
import cv2, ultralytics
from ultralytics import utils

assert not (utils.AUTOINSTALL or utils.ONLINE or ultralytics.settings["sync"])
checkpoint, untrained, folder = map(Path, sys.argv[1:])
keys = itertools.product((checkpoint, untrained), ("Orin", "A/100"), ("8.6", "10"))
assert len({tensorrt_build.engine_path(*key) for key in keys}) == 8

engine, photo = folder / "pose.onnx", [cv2.imread(str(ultralytics.ASSETS / "bus.jpg"))]
tensorrt_build.start = lambda _: engine
yolo = yolo_engine.Yolo(checkpoint, 0.5)
[before] = yolo.detect(photo)
tensorrt_build.build(str(checkpoint), str(engine))
[after] = yolo.detect(photo)
assert str(yolo._model.model) == str(engine) and len(before) == len(after) > 2
assert not tensorrt_build.agree(ultralytics.YOLO(checkpoint), ultralytics.YOLO(untrained))
tensorrt_build.build(str(checkpoint), str(folder / "pose.nonsense"))
assert (folder / "pose.refused").exists() and not (folder / "pose.nonsense").exists()
"""


def test_an_engine_is_built_checked_and_swapped_in(pose_checkpoint, untrained, tmp_path):
    """With ONNX in the place of TensorRT, which needs a GPU."""
    in_a_child(EXPORT, pose_checkpoint, untrained / "seg.pt", tmp_path)
    assert (tmp_path / "pose.onnx").exists()


async def test_an_untrained_segmenter_sam_and_clip_load_and_answer(untrained):
    picture = frame("classroom", 1)
    async with open_detector(VisionSettings(detector_model=str(untrained / "seg.pt"))) as detector:
        found = await detector.detect(picture)
    assert found and all(shapes.overlap(shapes.around(each.outline), each.box) > 0.8 for each in found)
    async with lenses.Sam(str(untrained / "mobile_sam.pt")) as sam:
        assert all(0 <= x <= 1 and 0 <= y <= 1 for x, y in await sam.outline(picture, (0.2, 0.2, 0.6, 0.8)))
    async with lenses.Clip(str(untrained / "clip")) as clip:
        assert (await clip.propose(picture))[0].startswith(("a ", "an ", "people", "someone"))


async def test_a_missing_checkpoint_is_a_fault_and_no_download(tmp_path):
    with pytest.raises(Fault, match="is not there"):
        await open_yolo(str(tmp_path / "yolo11n-pose.pt")).__aenter__()


def network(folder, side, nodes, constants, outputs):
    def tensor(name, shape):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

    values = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = helper.make_graph(
        nodes, "net", [tensor("in", [1, 3, side, side])], [tensor(*o) for o in outputs], values
    )
    folder.mkdir()
    save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=7),
        folder / "net.onnx",
    )


def untrained_face_models(finder, recogniser):
    """The inputs and outputs of YuNet, which here fires on a white 32-pixel cell, and of SFace."""
    nodes, constants, outputs = [], {}, []
    heads = {"cls": [0], "obj": [1], "bbox": [0.5, 0.5, 1, 1], "kps": [0, 0, 1, 0, 0.5, 0.5, 0.1, 1, 0.9, 1]}
    for stride in (8, 16, 32):
        for head, bias in heads.items():
            name, gain = f"{head}_{stride}", (head == "cls" and stride == 32) / (3 * 255 * stride**2)
            constants[f"w{name}"] = np.full((len(bias), 3, stride, stride), gain, np.float32)
            constants[f"b{name}"], constants[f"s{name}"] = np.float32(bias), np.array([1, -1, len(bias)])
            square = {"kernel_shape": [stride] * 2, "strides": [stride] * 2}
            nodes += [
                helper.make_node("Conv", ["in", f"w{name}", f"b{name}"], [f"c{name}"], **square),
                helper.make_node("Transpose", [f"c{name}"], [f"t{name}"], perm=[0, 2, 3, 1]),
                helper.make_node("Reshape", [f"t{name}", f"s{name}"], [name]),
            ]
            outputs.append((name, [1, (640 // stride) ** 2, len(bias)]))
    network(finder, 640, nodes, constants, outputs)
    nodes = [helper.make_node("Conv", ["in", "w"], ["c"], kernel_shape=[112, 112])]
    nodes.append(helper.make_node("Flatten", ["c"], ["fc1"]))
    kernel = np.random.default_rng(0).normal(size=(128, 3, 112, 112)).astype(np.float32)
    network(recogniser, 112, nodes, {"w": kernel}, [("fc1", [1, 128])])


async def test_opencvs_face_pipeline_with_untrained_networks(tmp_path, monkeypatch):
    untrained_face_models(tmp_path / "yunet", tmp_path / "sface")
    monkeypatch.setattr(weights, "location", lambda name: tmp_path / name)
    picture = np.zeros((256, 320, 3), np.uint8)
    async with lenses.Faces("sface") as finder:
        assert await finder.faces(picture) == []
        picture[64:96, 128:160] = 255
        [face] = await finder.faces(picture)
    assert face.box == pytest.approx((0.315, 0.143, 0.585, 0.482), abs=0.01)
    assert face.vector.shape == (128,) and face.vector @ face.vector == pytest.approx(1, abs=1e-4)
    assert 0 < face.quality <= 1


async def test_without_face_models_there_is_a_fault_and_nobody_is_recognised(tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "location", lambda name: tmp_path / name)
    async with Room(tmp_path / "data", real=["faces"]).running(with_line=False) as room:
        for found in ([person()], [], [person()]):
            await room.visit(*found)
        assert "models pull yunet" in room.component("faces").fault and len(await room.cards()) == 2


async def test_signs_are_read_upside_down_too_and_a_wall_is_not():
    async def read(image):
        lines = await reader.read(image, await reader.find(image))
        return words(" ".join(line.text for line in lines if is_strong(line, 0.8)))

    sign = cv2.imread(str(shared("data/text/scenetext01.jpg")))
    async with lenses.Ocr() as reader:
        for image in (sign, cv2.rotate(sign, cv2.ROTATE_180)):
            assert words("notice double parking prohibited") <= await read(image)
        for shape in [(480, 640), (1, 1), (2, 4000)]:
            assert not await read(np.full((*shape, 3), 90, np.uint8))


async def test_three_real_bottles_are_verified_and_stay_three(tmp_path):
    """The real detector, DINOv2 and vision model, under the real tree."""
    for name in (MODEL, "dinov2-small", lenses.VLM_MODEL):
        weights.pull(name)
    real = {"detector": lambda: open_detector(Settings().vision)}
    real["vlm"] = lambda: backends.open_vision_model(VlmSettings(backend="builtin"))
    room = Room(tmp_path, real=["instances"], stand_ins=real, vision={"analysis_fps": 0.5})
    room.door.image = frame("bottle-detection", 1)
    async with room.running(with_line=False):
        await room.idle(24, step=1)
        assert [card.label.noun for card in await room.cards(people=False)] == ["bottle"] * 3
        assert await room.rows("SELECT has_twin FROM sample") == [(1,)] * 3

        model, bottle = room.board.lenses.vlm.part, room.board.tracks[0].cut_out()
        abandoned = asyncio.create_task(model.ask(Verdict, [bottle], "bottle"))
        await asyncio.sleep(0.2)
        abandoned.cancel()
        assert not (await model.ask(Verdict, [bottle], "dog")).whole


def test_the_controller_imports_none_of_these_libraries():
    loaded = json.loads(in_a_child("import json, sys, tools.serving; print(json.dumps(list(sys.modules)))"))
    assert not {"torch", "ultralytics", "open_clip", "rapidocr", "transformers"} & set(loaded)
