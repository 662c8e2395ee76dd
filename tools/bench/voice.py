"""The voice rig, on us and then on Pipecat, with the same paced services and the same recorded people."""

from __future__ import annotations

import json
import shlex
import subprocess
import sys
import venv
from pathlib import Path
from typing import Any

import platformdirs

from config.faults import Fault

from .report import PROGRAM, print_table

ROUNDS = 8
PEER = "pipecat-ai[local,openai]==1.15.0"

# Each figure's title, and the most that ours may be as a share of the peer's.
DELAYS = {
    "reply_ms": ("End of speech to first sound", 0.5),
    "reply_after_barge_in_ms": ("The same, after an interruption", 0.5),
    "barge_in_ms": ("Onset to silence", 0.4),
}
EVERY_TRIAL = ("answered", "whole_despite_noise", "whole_despite_echo", "first_chunk_ends_at_punctuation")
MAX_GAP_MS = 50


def run(shared: Path) -> dict[str, Any]:
    peer_command = shlex.join([str(_peer_python()), str(shared / "rig" / "pipecat_agent.py")]) + " {url}"
    ours = measure(shared, f"{shlex.quote(PROGRAM)} --config {{config}} serve")
    peer = measure(shared, peer_command)
    print_table("Voice", ["Figure", "Egg", "Pipecat", "Ratio", "Target", "Met"], _rows(ours, peer))
    return {"egg": ours, "pipecat": peer}


def measure(shared: Path, agent: str, rounds: int = ROUNDS, trials: str = "turns,pauses,noise,echo") -> Any:
    print(f"Playing {rounds} rounds of {trials} to {agent}", file=sys.stderr)
    rig = [sys.executable, "-B", str(shared / "rig" / "voice_bench.py")]
    options = ["--agent", agent, "--rounds", str(rounds), "--trials", trials]
    result = subprocess.run([*rig, *options], stdout=subprocess.PIPE, check=False)
    if result.returncode:
        raise Fault("The voice rig failed, as shown above", "check that PulseAudio is installed")
    return json.loads(result.stdout)


def _rows(ours: Any, peer: Any) -> list[list[object]]:
    def count(side: Any, name: str) -> str:
        return f"{side[name]['yes']} of {side[name]['n']}" if name in side else "none"

    rows: list[list[object]] = []
    for name, (title, most) in DELAYS.items():
        mine, theirs = (side.get(name, {}).get("median", float("nan")) for side in (ours, peer))
        ratio = mine / theirs
        rows.append([title, f"{mine:.0f} ms", f"{theirs:.0f} ms", f"{ratio:.2f}", f"≤ {most}", ratio <= most])
    for name in EVERY_TRIAL:
        always = name in ours and ours[name]["yes"] == ours[name]["n"]
        rows.append(
            [name.replace("_", " ").capitalize(), count(ours, name), count(peer, name), "", "all", always]
        )
    name = "cut_in_on_pause"
    polite = ours[name]["yes"] <= peer[name]["yes"]
    rows.append(["Cut in on a pause", count(ours, name), count(peer, name), "", "≤ Pipecat", polite])
    mine, theirs = (side.get("longest_gap_ms", {}).get("max", float("nan")) for side in (ours, peer))
    rows.append(
        ["Longest gap in a reply", f"{mine} ms", f"{theirs} ms", "", f"< {MAX_GAP_MS} ms", mine < MAX_GAP_MS]
    )
    return rows


def _peer_python() -> Path:
    """Pipecat, in an environment of its own."""
    folder = platformdirs.user_cache_path("egg") / "peers" / "pipecat"
    ready = folder / "ready"
    if not ready.exists() or ready.read_text() != PEER:
        print(f"Installing {PEER} into {folder}", file=sys.stderr)
        venv.create(folder, clear=True, with_pip=True)
        if subprocess.run(
            [folder / "bin" / "pip", "install", PEER], stdout=sys.stderr, check=False
        ).returncode:
            raise Fault("Pipecat could not be installed", "install portaudio19-dev and check the network")
        ready.write_text(PEER)
    return folder / "bin" / "python"
