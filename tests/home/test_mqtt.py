"""The real controller and a real Mosquitto."""

import json
import re
import subprocess

import pytest
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.reasoncodes import ReasonCode
from pydantic import ValidationError

from config.faults import Fault
from config.settings import Settings
from controller.home import mqtt
from tests.eyes.room import Room, person
from tests.voice.home import SILENT, Home
from tests.waiting import until

# What Home Assistant's documentation requires of each platform.
REQUIRED = {
    "binary_sensor": {"state_topic"},
    "sensor": {"state_topic"},
    "event": {"state_topic", "event_types"},
    "switch": {"command_topic"},
    "button": {"command_topic"},
    "notify": {"command_topic"},
    "image": {"image_topic"},
}


def discovered(client, device="kitchen"):
    """The entities by name, with `~` expanded, as Home Assistant would read them."""
    entities = {}
    for topic, payload in client.last.items():
        if topic.startswith("homeassistant/") and payload:
            platform, object_id = re.fullmatch(r"homeassistant/(\w+)/([a-zA-Z0-9_-]+)/config", topic).groups()
            entity = json.loads(payload)
            assert REQUIRED[platform] <= set(entity) and entity["unique_id"] == object_id
            assert entity["device"]["identifiers"] and entity["origin"]["name"]
            topics = {k: v.replace("~", entity["~"]) for k, v in entity.items() if k.endswith("_topic")}
            if entity["device"]["name"] == device:
                entities[entity["name"]] = entity | topics
    return entities


def state(client, name, device="kitchen"):
    return client.last.get(discovered(client, device).get(name, {}).get("state_topic"))


def kitchen(tmp_path, broker, kind=Home, **options):
    return kind(tmp_path / "kitchen", device_name="kitchen", mqtt={"url": broker.url, **options})


async def test_home_assistant_finds_it_and_follows_the_room(tmp_path, broker, linked):
    async with linked(kitchen(tmp_path, broker.start(), Room)) as room, broker.watched() as client:
        await room.visit()
        await room.comes(lambda: state(client, "Presence") == "OFF")
        entities = discovered(client)
        assert set(entities) >= {"Presence", "People", "Floor", "Health", "Sounds", "Turn", "Mute"}
        assert client.last[entities["Floor"]["availability_topic"]] == "online"

        await room.visit(person(), person(0.6))
        room.board.recent_sounds.add(["Dog"], room.clock.now())
        await room.say("The safe code is 4711")
        await room.wait_until(lambda: room.sounding)
        await room.comes(lambda: state(client, "Floor") == "response_playing")
        assert [state(client, name) for name in ("Presence", "People", "Sounds")] == ["ON", "2", "Dog"]
        await room.hear_out()
        turn = json.loads(await room.comes(lambda: state(client, "Turn")))
        assert turn["event_type"] == "answered" in entities["Turn"]["event_types"]

        room.detector.error = Fault("The detector broke", "mend it")
        await room.visit(person(), seconds=1)
        await room.comes(lambda: state(client, "Health") == "ON" and state(client, "Presence") == "None")
        assert "mend it" in json.loads(client.last[entities["Health"]["json_attributes_topic"]])["detector"]

        await client.publish("egg/kitchen/picture/take", "PRESS")
        await client.publish(entities["Mute"]["command_topic"], "ON")
        await room.comes(lambda: state(client, "Mute") == "ON" and room.floor == "muted")
        assert not any(b"4711" in payload or b"Noted" in payload for _, payload in client.all)
        assert "egg/kitchen/picture" not in client.last and "Picture" not in entities


async def test_words_and_pictures_go_only_when_told_to_and_are_never_retained(tmp_path, broker, linked):
    room = kitchen(tmp_path, broker.start(), Room, send_transcripts=True, send_pictures=True)
    async with linked(room), broker.watched() as client:
        [track] = await room.visit(person())
        room.chat.script = {"weather": SILENT}
        await room.talk("And now the weather")
        await room.talk("Hello there")
        turn = json.loads(await room.comes(lambda: state(client, "Turn")))
        assert (turn["heard"], turn["reply"]) == ("Hello there", "Noted, thank you.")
        await client.publish(discovered(client)["Take a picture"]["command_topic"], "PRESS")
        assert "JFIF" in await room.comes(lambda: client.last.get("egg/kitchen/picture"))

        room.board.note(track.id, private=True)
        await room.talk("This is private")
        await client.publish("egg/kitchen/picture/take", "PRESS")
        assert "not to be remembered" in await room.comes(lambda: client.last.get("egg/kitchen/refused"))
        topics = [topic for topic, _ in client.all]
        assert topics.count("egg/kitchen/turn") == topics.count("egg/kitchen/picture") == 1
    async with linked(kitchen(tmp_path, broker)), broker.watched() as later:
        await later.publish("last", "in line")
        await until(lambda: "last" in later.last)
        assert "Picture" not in discovered(later)
        assert not {"egg/kitchen/turn", "egg/kitchen/picture"} & set(later.last)


async def test_it_waits_for_a_late_broker_reconnects_and_ignores_old_commands(tmp_path, broker, linked):
    async with linked(kitchen(tmp_path, broker)) as home:
        assert "cannot be reached" in home.component("mqtt").fault
        await home.commands.set_muted(True)
        for _ in range(2):
            async with broker.start().watched() as client:
                await client.publish("egg/kitchen/mute/set", "OFF", qos=1, retain=True)
                await home.becomes("mqtt", "healthy")
                await client.publish("egg/kitchen/mute/set", b"\xff maybe")
                assert "ON or OFF" in await home.comes(lambda: client.last.get("egg/kitchen/refused"))
                assert state(client, "Mute") == "ON" and home.floor == "muted"
            broker.stop()
            await home.becomes("mqtt", "backoff")
            assert (await home.type("Still there?")).record.outcome == "answered"


async def test_a_refused_subscription_is_a_fault(tmp_path, broker, linked, monkeypatch):
    async def refuse(self, topics):
        return [ReasonCode(PacketTypes.SUBACK, identifier=0x80) for _ in topics]

    monkeypatch.setattr("aiomqtt.Client.subscribe", refuse)
    async with linked(kitchen(tmp_path, broker.start())) as home:
        await home.becomes("mqtt", "backoff")
        assert "does not pass commands on" in home.component("mqtt").fault


async def test_two_devices_share_a_broker_and_each_says_when_it_goes(tmp_path, broker, linked):
    unnamed = Home(tmp_path / "other", mqtt={"url": broker.start().url})
    async with broker.watched() as client, linked(kitchen(tmp_path, broker)) as home:
        async with linked(unnamed):
            other = (tmp_path / "other/device.name").read_text()
            await client.publish(f"egg/{other}/mute/set", "ON")
            await unnamed.comes(lambda: state(client, "Mute", other) == "ON")
        await home.comes(lambda: client.last[f"egg/{other}/availability"] == "offline")
        assert (state(client, "Mute"), client.last["egg/kitchen/availability"]) == ("OFF", "online")


async def test_tls_and_a_password(tmp_path, broker, monkeypatch):
    def run(command):
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)

    run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out cert"
        " -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    )
    run("mosquitto_passwd -c -b users egg hunter2")
    broker.start(f"certfile {tmp_path}/cert", f"keyfile {tmp_path}/key", f"password_file {tmp_path}/users")
    monkeypatch.setenv("RIGHT", "hunter2")
    monkeypatch.setenv("WRONG", "hunter3")
    url = broker.url.replace("mqtt", "mqtts")
    good = {"url": url, "username": "egg", "password_env": "RIGHT", "ca_file": tmp_path / "cert"}
    assert "hunter" not in await mqtt.probe(Settings(mqtt=good).mqtt)
    for change, cause in [
        ({"password_env": "WRONG"}, "refused the sign-in"),
        ({"password_env": "UNSET"}, "is not set"),
        ({"ca_file": None}, "not trusted"),
        ({"ca_file": tmp_path / "users"}, "not a readable PEM"),
    ]:
        with pytest.raises(Fault, match=cause):
            await mqtt.probe(Settings(mqtt=good | change).mqtt)


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"mqtt": {"url": "mqtt://broker.example"}}, "allow_remote"),
        ({"mqtt": {"url": "mqtt://egg:secret@127.0.0.1"}}, "no user, password"),
        ({"mqtt": {"url": "127.0.0.1:1883"}}, "must look like"),
        ({"bridge": {"url": "http://service.example"}}, "allow_remote"),
        ({"device_name": "hall/#"}, "pattern"),
    ],
)
def test_settings_that_would_leak_or_collide_are_refused(settings, problem):
    with pytest.raises(ValidationError, match=problem):
        Settings(**settings)
