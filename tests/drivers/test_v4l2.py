import errno

import pytest

from config.settings import CameraSettings
from drivers import v4l2
from tests.fakes.v4l2 import CODEC, METADATA, PLANES, FakeDev

LEFT = "pci-0000:00:14.0-usb-0:1:1.0-video-index0"
RIGHT = "pci-0000:00:14.0-usb-0:2:1.0-video-index0"


@pytest.fixture
def dev(tmp_path, monkeypatch):
    return FakeDev(tmp_path, monkeypatch)


def ids_by_socket():
    return {camera.source.rpartition("/")[2]: camera.id for camera in v4l2.discover([])}


def test_no_camera_is_no_fault(dev):
    assert v4l2.discover([]) == []


def test_only_nodes_that_give_pictures_are_found(dev):
    dev.plug(0)
    dev.plug(1, caps=METADATA)
    dev.plug(2, caps=CODEC)
    dev.plug(3, caps=PLANES)
    dev.plug(4, errors={v4l2.VIDIOC_QUERYCAP: errno.ENODEV})
    assert [camera.id for camera in v4l2.discover([])] == ["camera-video0", "camera-video3"]


def test_a_forbidden_node_is_kept_so_that_its_fault_is_seen(dev):
    dev.plug(0, errors={v4l2.VIDIOC_QUERYCAP: errno.EACCES})
    assert len(v4l2.discover([])) == 1


def test_ids_follow_the_socket_when_the_numbers_change(dev):
    dev.plug(0, LEFT)
    dev.plug(2, RIGHT)
    before = ids_by_socket()
    dev.unplug_all()
    dev.plug(0, RIGHT, RIGHT.replace("-usb-", "-usbv2-"))
    dev.plug(5, LEFT)
    assert ids_by_socket() == before
    assert len(set(before.values())) == 2


@pytest.mark.parametrize("source", ["0", "{dev}/video0", "{dev}/v4l/by-path/" + LEFT])
def test_a_listed_camera_is_not_found_again_under_any_of_its_names(dev, source):
    dev.plug(0, LEFT)
    dev.plug(2, RIGHT)
    listed = [CameraSettings(id="door", source=source.format(dev=dev.root))]
    (other,) = v4l2.discover(listed)
    assert other.source.endswith(RIGHT)
    assert v4l2.discover([*listed, other]) == []


def test_an_id_is_never_given_twice(dev):
    dev.plug(0)
    assert v4l2.discover([CameraSettings(id="camera-video0", source="hall.mp4")]) == []


@pytest.mark.parametrize("source", ["hall.mp4", "/dev/shm/hall.mp4", "rtsp://127.0.0.1/hall"])
def test_files_and_streams_are_not_devices(source):
    assert v4l2.device_path(source) is None


def test_a_camera_that_is_plugged_in_later_is_found_once_with_its_link(dev):
    hotplug = v4l2.Hotplug([])
    assert hotplug.poll() == hotplug.poll() == []
    dev.plug(0)
    dev.plug(1, caps=METADATA)
    assert hotplug.poll() == []
    (dev.root / "v4l/by-path/usb-1-video-index0").symlink_to("../../video0")
    assert [camera.source for camera in hotplug.poll()] == [str(dev.root / "v4l/by-path/usb-1-video-index0")]
    dev.unplug_all()
    hotplug.poll()
    dev.plug(4, "usb-1-video-index0")
    assert hotplug.poll() == hotplug.poll() == []
