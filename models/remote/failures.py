"""How servers fail, and what to tell the owner. A server's prose is never shown: it can quote the speech."""

from __future__ import annotations

import re

import httpx

from config.faults import Fault

LONGEST_WAIT_SECONDS = 2.0  # a person is waiting
BUSY_WAIT_SECONDS = 0.5
_ERROR_CODE = re.compile(r'"(?:error|type|code)"\s*:\s*"([a-z]+(?:_[a-z]+){1,5})"')
_REMEDIES = {
    r"exceed_context_size|context_length_exceeded|maximum context length": (
        "give it a larger context, or lower context_tokens to its size"
    ),
    r"requires more system memory|out of memory": "choose a smaller model, or stop what else uses the memory",
    r"requires --jinja": "start it with --jinja",
    r"mmproj": "start it with the model's projector, --mmproj",
    r"insufficient_quota": "add credit to its account",
}


class Glitch(Fault):
    """A failure that the same request may well not meet again, once `wait_seconds` have passed."""

    wait_seconds = 0.0


class Refusal(Fault):
    """A status that asking again would only bring again."""

    status = 0
    said = ""


class CutShort(Exception):
    """Raised by a reader whose stream reported an error, or ended before the server said it was done."""


class OutOfTokens(Exception):
    """Raised by a reader whose model met its limit with nothing usable written."""


def status_fault(server: str, response: httpx.Response) -> Fault:
    status, code = response.status_code, _ERROR_CODE.search(response.text)
    cause = f"{server} answered {status}" + (f" ({code[1]})" if code else "")
    known = next((remedy for sign, remedy in _REMEDIES.items() if re.search(sign, response.text)), None)
    if status == 429 and not known:
        glitch = Glitch(cause, "wait, or raise its rate limit")
        glitch.wait_seconds = _asked_wait(response, BUSY_WAIT_SECONDS)
        return glitch
    if status == 408 or (status >= 500 and status != 501):
        glitch = Glitch(cause, known or "wait if it is still loading, or see its log")
        glitch.wait_seconds = _asked_wait(response, 0)
        return glitch
    if status in (401, 403):
        known = "put its key in the environment variable that api_key_env names"
    refusal = Refusal(cause, known or "check its url and model, and see its log")
    refusal.status, refusal.said = status, response.text
    return refusal


def _asked_wait(response: httpx.Response, otherwise: float) -> float:
    """A date counts as too long, since this machine's clock may be anywhere."""
    try:
        return float(response.headers.get("Retry-After", otherwise))
    except ValueError:
        return float("inf")
