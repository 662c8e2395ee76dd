"""Every setting, with its default and its help. docs/settings.md is generated from this schema."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, ClassVar, Literal

import platformdirs
from pydantic import Field, field_serializer, field_validator, model_validator

from .addresses import check_address
from .backends import AsrBackend, ChatBackend, SoundsBackend, TtsBackend, VlmBackend
from .cognition import NoticingSettings, SocialSettings
from .dreams import DreamSettings
from .home import BridgeSettings, HardwareSettings, MqttSettings
from .mapping import MapSettings
from .panel import PanelSettings
from .secrets import hide_in_url
from .section import Section, Switch
from .world import WorldSettings

Rotation = Literal[0, 90, 180, 270]


class AudioSettings(Section):
    input: str = "auto"
    """`auto` (the ReSpeaker if present, else ALSA's default), an ALSA name, or `none`."""
    output: str = "auto"
    """The same choices, for the loudspeaker."""
    input_gain: float = Field(default=8, gt=0, le=100)
    """Amplification before voice detection. Raise it if quiet speech is missed."""
    asr_max_gain: float = Field(default=24, ge=1, le=100)
    """The most that an utterance is amplified before recognition."""
    doa_mode: Literal["respeaker_usb", "serial", "disabled"] = "respeaker_usb"
    """Where the direction of sound comes from."""
    doa_serial_device: str | None = None
    """The serial port, for `doa_mode: serial`."""
    led_brightness: int = Field(default=8, ge=0, le=31)
    """The brightness of the ReSpeaker's ring."""

    @model_validator(mode="after")
    def _serial_needs_a_port(self) -> AudioSettings:
        if self.doa_mode == "serial" and not self.doa_serial_device:
            raise ValueError("doa_mode is serial, but doa_serial_device names no port")
        return self


class CameraSettings(Section):
    id: str = Field(pattern=r"^[\w.-]{1,64}$")
    """A short name, such as `door`."""
    source: str = Field(min_length=1)
    """A V4L2 path, an RTSP URL or a video file."""
    rotation_degrees: Rotation = 0
    """Clockwise, applied before inference."""
    capture_size: (
        tuple[Annotated[int, Field(ge=16, le=4096)], Annotated[int, Field(ge=16, le=2160)]] | None
    ) = None
    """The width and height to ask of a V4L2 camera, up to 4K; 640x480 if left out."""
    yaw_degrees: float | None = Field(default=None, ge=-360, le=360)
    """The direction of sound that the middle of the picture shows. With it, attention follows voices."""

    @field_serializer("source", when_used="json")
    def _without_password(self, source: str) -> str:
        return hide_in_url(source)


class DiscoverySettings(Switch):
    rotation_degrees: Rotation = 0
    """Clockwise, for every camera that is found this way."""


class VisionSettings(Section):
    analysis_fps: float = Field(default=2, gt=0, le=30)
    """Detector passes a second for each camera, at most. An arrival may use ten that were saved."""
    confidence_threshold: float | None = Field(default=None, gt=0, lt=1)
    """Detections below this are dropped; 0.9 for DETR and 0.45 for YOLO if left out."""
    detector_model: str = "detr-resnet-50"
    """A DETR by name or folder, or the path of an Ultralytics checkpoint such as `yoloe-11s-seg-pf.pt`."""
    pose_model: str | None = None
    """The path of a YOLO pose checkpoint, for posture, waving and gaze."""
    mask_model: str | None = None
    """The path of a SAM checkpoint, to cut an object out before it is verified."""
    scene_model: str | None = None
    """`clip-vit-b-32` or an open_clip folder, to propose what kind of scene each camera shows."""
    pose_fps: float = Field(default=0.75, gt=0, le=30)
    """Pose passes a second for each camera that shows a person, at most."""
    scene_fps: float = Field(default=0.25, gt=0, le=30)
    """Scene passes a second for each camera, at most."""


class ActivitySettings(Switch):
    idle_floor: float = Field(default=0.025, gt=0, le=1)
    """The share of the full rates that a still, empty room gets."""
    decay_seconds: float = Field(default=20, gt=0)
    """How long an empty, silent room takes to bring alertness down to the floor."""


class IdentitySettings(Switch):
    face_model: str = "sface"
    """`sface`, or a folder with one ONNX file that takes and gives what SFace does."""
    match_threshold: float = Field(default=0.45, ge=0.3, le=1)
    """The least similarity at which two faces are one person."""
    match_margin: float = Field(default=0.08, ge=0, le=1)
    """How far the best match must be ahead of the next person, and a new face below the threshold."""


class ObjectSettings(Switch):
    embedding_model: str = "dinov2-small"
    """A DINOv2, by name or folder."""
    similarity_threshold: float = Field(default=0.86, gt=0, le=1)
    """From this similarity on, the vision model is asked whether two things are one."""
    minimum_confidence: float = Field(default=0.7, ge=0, le=1)
    """A verdict of the vision model below this counts as a no."""


class ServiceSettings(Section):
    backend: str = "auto"
    url: str | None = None
    """The server's base URL; for `openai` it usually ends in `/v1`."""
    model: str | None = None
    """The backend's name for the model. For `builtin`: a name from `models list`, or a folder."""
    api_key_env: str | None = None
    """The environment variable that holds the server's key."""
    allow_remote: bool = False
    """Needed for a URL that is not on this machine."""
    timeout_seconds: float = Field(default=30, gt=0, le=120)
    """How long the backend may stay silent before a request fails."""

    @model_validator(mode="after")
    def _stays_on_this_machine(self) -> ServiceSettings:
        if self.url is None:
            if self.backend == "openai":
                raise ValueError("the openai backend needs a url, such as http://127.0.0.1:8080/v1")
            return self
        if self.backend in ("auto", "builtin"):
            raise ValueError("a url needs backend to name the kind of server, such as openai")
        check_address(self.url, ("http", "https"), "http://127.0.0.1:8080/v1", self.allow_remote)
        return self

    @field_serializer("url", when_used="json")
    def _without_password(self, url: str | None) -> str | None:
        return url and hide_in_url(url)


class AsrSettings(ServiceSettings):
    backend: AsrBackend = "auto"
    """`auto` takes the first installed one of `whisper-service`, `omnius` and `builtin` that answers."""
    language: str = Field(default="en", pattern=r"^([a-z]{2,3}|auto)$")
    """The spoken language's code, or `auto`."""


class ChatSettings(ServiceSettings):
    backend: ChatBackend = "auto"
    """`auto` takes the first installed one of `omnius`, `ollama` and `builtin` that answers."""
    context_tokens: int = Field(default=4096, ge=1024)
    """The model's context size; prompts are kept within it."""
    trusted: bool | None = None
    """Whether its own conclusions may be said unasked and join prompts. Unset: all but the built-in's may."""


class VlmSettings(ServiceSettings):
    backend: VlmBackend = "auto"
    """`auto` takes `ollama` where it has a vision model, else `builtin`. It is opened only with a camera."""
    context_tokens: int = Field(default=4096, ge=1024)
    """For Ollama. If chat uses the same model, keep the two equal, or it reloads at every switch."""


class _ToolSettings(ServiceSettings):
    """For a service that offers no choice of model."""

    model: ClassVar[None] = None  # type: ignore[misc]


class RefinementSettings(_ToolSettings):
    backend: Literal["none", "omnius"] = "none"
    """What gives weak text a second reading."""


class OcrSettings(Switch):
    interval_seconds: float = Field(default=60, ge=1)
    """The least time between two searches of one camera's whole frame."""
    minimum_confidence: float = Field(default=0.8, ge=0, le=1)
    """Lines below this are dropped."""
    refinement: RefinementSettings = RefinementSettings()


class TtsSettings(ServiceSettings):
    backend: TtsBackend = "auto"
    """`auto` takes the first installed one of `omnius` and `builtin` that answers."""
    voice: str | None = None
    """The backend's name for the voice."""


class SoundsSettings(ServiceSettings):
    backend: SoundsBackend = "auto"
    """What classifies sounds; `auto` takes `omnius` where it is installed."""
    minimum_confidence: float = Field(default=0.12, ge=0, le=1)
    """Labels below this are dropped."""


class WebSettings(_ToolSettings):
    enabled: bool = False
    """Whether this feature runs."""
    backend: Literal["duckduckgo", "omnius"] = "duckduckgo"
    """Who searches. `url` and the keys beside it are for Omnius."""


class MemorySettings(Section):
    raw_media_hours: float = Field(default=72, ge=0)
    """How long recordings and frames are kept."""
    unnamed_days: float = Field(default=30, gt=0)
    """How long an unnamed person or thing is kept once unseen; also side talk and the record of actions."""
    quota_megabytes: float = Field(default=2000, gt=0)
    """Above this size, the oldest raw media is removed early."""


class Settings(Section):
    profile: Literal["egg"] | None = None
    """`egg` starts from the [Jetson rig's values](jetson.md#the-egg-profile) in place of these defaults."""
    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("egg"))
    """Where everything that it remembers is kept; `~/.local/share/egg` unless set."""
    device_name: str | None = Field(default=None, pattern=r"^[A-Za-z0-9_-]{1,40}$")
    """Its name in MQTT topics and events, such as `kitchen`; made up once if left out."""
    panel: PanelSettings = PanelSettings()
    """Where these pages are served, and whether phones can reach them."""
    mqtt: MqttSettings = MqttSettings()
    """Join Home Assistant, or anything else on an MQTT broker."""
    bridge: BridgeSettings = BridgeSettings()
    """Send events to a service of your own."""
    hardware: HardwareSettings = HardwareSettings()
    """What the audit and the hardware tests expect."""
    audio: AudioSettings = AudioSettings()
    """The microphone and the loudspeaker."""
    camera_discovery: DiscoverySettings = DiscoverySettings()
    """Add every V4L2 camera that is not listed, whenever it is plugged in."""
    cameras: tuple[CameraSettings, ...] = Field(default=(), max_length=32)
    """Cameras to use besides those that it finds by itself."""
    vision: VisionSettings = VisionSettings()
    """What finds people and things in a picture, and how often."""
    activity: ActivitySettings = ActivitySettings()
    """Look less often at a still, empty room."""
    asr: AsrSettings = AsrSettings()
    """Speech recognition."""
    chat: ChatSettings = ChatSettings()
    """The model that writes replies."""
    tts: TtsSettings = TtsSettings()
    """The voice."""
    sounds: SoundsSettings = SoundsSettings()
    """Telling sounds apart."""
    memory: MemorySettings = MemorySettings()
    """How long things are kept."""
    vlm: VlmSettings = VlmSettings()
    """The model that describes pictures."""
    identity: IdentitySettings = IdentitySettings()
    """Recognise people by their faces. Switched off, people are counted, and nothing of them is stored."""
    object_learning: ObjectSettings = ObjectSettings()
    """Verify and remember things. Switched off, none is collected."""
    ocr: OcrSettings = OcrSettings()
    """Read the text in view."""
    world: WorldSettings = WorldSettings()
    """Quiet hours, and how the device is built."""
    web: WebSettings = WebSettings()
    """Let the chat model search the web and read pages. Its queries then leave this machine."""
    noticing: NoticingSettings = NoticingSettings()
    """Think about changes in the room, and now and then remark on one."""
    social: SocialSettings = SocialSettings()
    """Learn from each exchange how people like to be talked with."""
    map: MapSettings = MapSettings()
    """Keep a 3D map of the room."""
    dreams: DreamSettings = DreamSettings()
    """Go over the day when the room is quiet."""
    recorder: Switch = Switch()
    """Hold the last minute in memory, so that it can be saved and replayed."""

    @property
    def learns_objects(self) -> bool:
        return self.object_learning.enabled and self.vlm.backend != "none"

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        try:
            return path.expanduser().absolute()
        except RuntimeError:
            raise ValueError("it names an unknown user's home; your own is ~/") from None

    @field_validator("cameras")
    @classmethod
    def _distinct_ids(cls, cameras: tuple[CameraSettings, ...]) -> tuple[CameraSettings, ...]:
        if len({camera.id for camera in cameras}) < len(cameras):
            raise ValueError("two cameras have the same id")
        return cameras
