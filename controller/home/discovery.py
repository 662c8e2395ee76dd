"""The device as Home Assistant's MQTT discovery wants it described, and its status as plain payloads."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version

from config.home import MqttSettings

from ..floor import Floor
from .news import Status

PROGRAM = "egg-controller"
OUTCOMES = ("answered", "silent", "interrupted", "superseded", "failed")
MOST_STATE_CHARACTERS = 255  # Home Assistant refuses a longer state
UNKNOWN = "None"  # the payload that Home Assistant shows as unknown


@dataclass(frozen=True)
class Entity:
    platform: str
    name: str
    options: Mapping[str, object]  # `~` stands for the device's base topic
    offered: bool = True


def entities(settings: MqttSettings) -> dict[str, Entity]:
    pictures = settings.send_pictures
    problem = {
        "device_class": "problem",
        "entity_category": "diagnostic",
        "json_attributes_topic": "~/faults",
    }
    return {
        "presence": Entity(
            "binary_sensor", "Presence", {"state_topic": "~/presence", "device_class": "occupancy"}
        ),
        "people": Entity("sensor", "People", {"state_topic": "~/people", "state_class": "measurement"}),
        "floor": Entity(
            "sensor", "Floor", {"state_topic": "~/floor", "device_class": "enum", "options": Floor.STATES}
        ),
        "health": Entity("binary_sensor", "Health", {"state_topic": "~/problem", **problem}),
        "sounds": Entity("sensor", "Sounds", {"state_topic": "~/sounds"}),
        "turn": Entity("event", "Turn", {"state_topic": "~/turn", "event_types": OUTCOMES}),
        "mute": Entity("switch", "Mute", {"state_topic": "~/mute", "command_topic": "~/mute/set"}),
        "say": Entity("notify", "Say", {"command_topic": "~/say"}),
        "take_picture": Entity("button", "Take a picture", {"command_topic": "~/picture/take"}, pictures),
        "picture": Entity(
            "image", "Picture", {"image_topic": "~/picture", "content_type": "image/jpeg"}, pictures
        ),
    }


def base_topic(device: str) -> str:
    return f"egg/{device}"


def announcements(settings: MqttSettings, device: str) -> dict[str, str]:
    """Payloads by topic. An empty one withdraws an entity that earlier settings may have offered."""
    release = version(PROGRAM)
    shared = {
        "~": base_topic(device),
        "availability_topic": "~/availability",
        "device": {"identifiers": [f"egg_{device}"], "name": device, "model": "Egg", "sw_version": release},
        "origin": {"name": PROGRAM, "sw_version": release},
    }
    payloads = {}
    for key, entity in entities(settings).items():
        unique_id = f"egg_{device}_{key}"
        described = {**shared, "name": entity.name, "unique_id": unique_id, **entity.options}
        topic = f"{settings.discovery_prefix}/{entity.platform}/{unique_id}/config"
        payloads[topic] = json.dumps(described) if entity.offered else ""
    return payloads


def states(status: Status) -> dict[str, str]:
    """Payloads by topic under the base. None is empty, since that would erase the retained one."""
    unseen = status.people is None
    return {
        "presence": UNKNOWN if unseen else _on_or_off(status.people),
        "people": UNKNOWN if unseen else str(status.people),
        "floor": status.floor,
        "faults": json.dumps(status.faults),
        "problem": _on_or_off(status.faults),
        "sounds": "; ".join(status.sounds)[:MOST_STATE_CHARACTERS] or "nothing",
        "mute": _on_or_off(status.muted),
    }


def _on_or_off(value: object) -> str:
    return "ON" if value else "OFF"
