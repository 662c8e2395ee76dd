"""Sets of values that a settings file can start from. Plain data, since `bootstrap` reads it before
anything is installed."""

from __future__ import annotations

from typing import Any

CHECKPOINTS = "~/.cache/egg/checkpoints"
ORNITH = "robit/ornith-vision:9b"

_OMNIUS = {"backend": "omnius", "url": "http://127.0.0.1:11435"}
# USB 2886:0018. By name, so that an array that is late at boot is waited for and not replaced.
_RESPEAKER = "plughw:CARD=ArrayUAC10,DEV=0"

PROFILES: dict[str, dict[str, dict[str, Any]]] = {
    "egg": {
        "audio": {"input": _RESPEAKER, "output": _RESPEAKER, "asr_max_gain": 48},
        "hardware": {"required": ["microphone", "loudspeaker", "respeaker", "camera", "gpu"]},
        "camera_discovery": {"rotation_degrees": 90},
        "vision": {
            "detector_model": f"{CHECKPOINTS}/yoloe-11s-seg-pf.pt",
            "pose_model": f"{CHECKPOINTS}/yolo11n-pose.pt",
            "mask_model": f"{CHECKPOINTS}/sam2.1_t.pt",
            "scene_model": "clip-vit-b-32",
        },
        "asr": {"backend": "whisper-service", "url": "http://127.0.0.1:11436"},
        "chat": _OMNIUS | {"model": "omnius-qwen35-9b:latest"},
        "tts": _OMNIUS | {"model": "supertonic", "voice": "F4"},
        "sounds": _OMNIUS,
        "vlm": {"backend": "ollama", "url": "http://127.0.0.1:11434", "model": ORNITH},
    }
}


def over_profile(values: object) -> object:
    """A file's values, laid over those of the profile that it names."""
    if not isinstance(values, dict):
        return values
    merged = dict(values)
    for name, base in PROFILES.get(str(values.get("profile")), {}).items():
        own = values.get(name, {})
        # One backend's address, model and voice mean nothing to another.
        if isinstance(own, dict) and own.get("backend", base.get("backend")) == base.get("backend"):
            merged[name] = base | own
    return merged
