"""The built-in models end to end: recorded people at the microphone, a tap on the loudspeaker."""

from __future__ import annotations

import statistics
from pathlib import Path

from config.faults import Fault

from .. import client
from .report import controller_in, from_rig, print_table, rig_clips

STAGES = ("transcribed", "recalled", "first_token", "first_clause", "synthesised", "started")


def run(shared: Path) -> dict[str, float]:
    rig = from_rig(shared, "voice_bench")
    clips = rig_clips(shared)[1:]
    builtin = {role: {"backend": "builtin"} for role in ("asr", "chat", "tts")}
    delays = []
    with rig.Room() as room, controller_in(room, builtin) as (panel, _):
        for clip in clips:
            end = room.say(clip.samples)[1]
            while client.call(panel, "GET", "/api/state")["floor"] != "listening":
                room.wait(0.5)
            if spans := room.speaker_spans(end):
                delays.append(rig.ms(spans[0][0] - end))
        turns = [turn["timings_ms"] for turn in client.call(panel, "GET", "/api/turns") if turn["reply"]]
    if not delays:
        raise Fault("The built-in models answered nothing", "run `egg-controller audit`")
    figures = {f"{stage}_ms": statistics.median(turn[stage] for turn in turns) for stage in STAGES}
    figures |= {"first_sound_ms": statistics.median(delays), "worst_ms": max(delays)}
    figures |= {"answered": len(delays), "asked": len(clips)}
    print_table("Built-in models: medians from the end of speech", ["Figure", "Value"], figures.items())
    return figures
