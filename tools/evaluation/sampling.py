"""Samples a running controller. The rates between samples make a trace's `runtime` section."""

from __future__ import annotations

import math
import os
import ssl
import time
from itertools import pairwise
from statistics import fmean
from typing import Any
from urllib.parse import parse_qs, urlsplit

from config.faults import Fault, UsageFault
from config.section import is_loopback
from config.settings import Settings
from controller import instance

from .. import client, progress

MOST_SECONDS = 86_400
MOST_SAMPLES = 3600
TOKEN_VARIABLE = "EGG_TOKEN"

Sample = dict[str, Any]


def sample(settings: Settings, url: str | None, seconds: float, aloud: bool) -> dict[str, Any]:
    if not 0 < seconds <= MOST_SECONDS:
        raise UsageFault(
            f"--seconds {seconds:g} is out of range", f"give a number above 0, up to {MOST_SECONDS}"
        )
    panel = _panel(settings, url)
    verify = url is not None and panel.url.startswith("https") and ssl.create_default_context()
    gaps, began = min(math.ceil(seconds), MOST_SAMPLES), time.monotonic()
    samples: list[Sample] = []
    for number in range(gaps + 1):
        time.sleep(max(0, began + number * seconds / gaps - time.monotonic()))
        taken = client.call(panel, "GET", "/api/sample", verify=verify)
        samples.append(taken | {"t": round(taken["at"] - samples[0]["at"], 3) if samples else 0})
        if aloud:
            with progress.aside():
                print(_line(samples[-1]), flush=True)
    first = {key: samples[0][key] for key in ("ram_mb", "db_bytes", "media_bytes")}
    return {"samples": samples, "runtime": [first, *(_rates(*pair) for pair in pairwise(samples))]}


def _panel(settings: Settings, url: str | None) -> instance.PanelAddress:
    """This data directory's token is sent to its own controller and no other."""
    own = instance.running_panel(settings.data_dir)
    if url is None:
        if own is None:
            raise Fault(f"No controller is running on {settings.data_dir}", "start one, or give --url")
        return own
    try:
        parts = urlsplit(url if "//" in url else f"http://{url}")
        host, port = parts.hostname or "", parts.port
    except ValueError:
        raise UsageFault("--url is not an address", "give one such as http://127.0.0.1:8788") from None
    if parts.scheme != "https" and not (parts.scheme == "http" and is_loopback(host)):
        raise UsageFault(
            "--url would send the token in the clear", "use https, or an address on this machine"
        )
    if own and is_loopback(host) and port == urlsplit(own.url).port:
        return own
    token = parse_qs(parts.query).get("token", [os.environ.get(TOKEN_VARIABLE)])[0]
    if not (token and token.isascii()):
        raise UsageFault("That panel needs its token", f"give its sign-in link, or set {TOKEN_VARIABLE}")
    return instance.PanelAddress(f"{parts.scheme}://{parts.netloc}", token)


def _rates(before: Sample, after: Sample) -> dict[str, float]:
    row = {key: after[key] for key in ("ram_mb", "db_bytes", "media_bytes")}
    if passes := [
        count - before["detector_passes"].get(id, 0) for id, count in after["detector_passes"].items()
    ]:
        row["camera_fps"] = round(fmean(passes) / (after["at"] - before["at"]), 3)
    if transcripts := after["transcripts"] - before["transcripts"]:
        row["asr_delay_ms"] = round((after["asr_total_ms"] - before["asr_total_ms"]) / transcripts)
    return row


def _line(taken: Sample) -> str:
    acting = [node.split("/")[2] for node in taken["running"] if node.startswith("Egg/Act/")]
    down = [name for name, state in taken["components"].items() if state in ("stalled", "backoff")]
    totals = f"{sum(taken['outcomes'].values())} turns, {sum(taken['detector_passes'].values())} passes"
    return (
        f"{taken['t']:7.1f} s  {taken['floor']:<17}{next(iter(acting), 'at rest'):<11}"
        f"{taken['ram_mb']:6.0f} MB  {totals}" + (f"; down: {', '.join(down)}" if down else "")
    )
