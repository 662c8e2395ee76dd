"""What a household would call each part. The API, the metrics and the settings keep the short names."""

from __future__ import annotations

_PLAIN = {
    "respeaker": "microphone array",
    "serial direction": "direction sensor",
    "speech check": "voice detector",
    "asr": "speech recogniser",
    "chat": "chat model",
    "tts": "speaking voice",
    "sounds": "sound recogniser",
    "store": "memory store",
    "embeddings": "memory search",
    "detector": "object detector",
    "map": "room mapper",
    "pose": "posture reader",
    "masks": "object outliner",
    "scenes": "scene recogniser",
    "faces": "face recogniser",
    "instances": "object recogniser",
    "vlm": "picture describer",
    "ocr": "text reader",
    "ocr refinement": "second text reader",
    "mqtt": "MQTT link",
    "bridge": "event link",
}


def plain_name(component: str) -> str:
    return _PLAIN.get(component, component)
