"""Talking to the controller that is running on a data directory."""

from __future__ import annotations

import ssl
from typing import Any

import httpx

from config.faults import Fault, UsageFault
from controller.instance import PanelAddress


def call(
    panel: PanelAddress,
    method: str,
    path: str,
    body: object = None,
    verify: ssl.SSLContext | bool = False,
    **form: Any,
) -> Any:
    """A turn has deadlines of its own, so only connecting is timed here."""
    try:
        response = httpx.request(
            method,
            panel.url + path,
            json=body,
            headers={"Authorization": f"Bearer {panel.token}"},
            timeout=httpx.Timeout(None, connect=5),
            trust_env=False,
            verify=verify,  # for plain HTTP on loopback, loading certificates would only cost time
            **form,
        )
        content = response.json()
    except (httpx.HTTPError, ValueError):
        raise Fault("The running controller did not answer", "check its log, or start it again") from None
    if response.is_error:
        cause, _, remedy = content["detail"].rstrip(".").rpartition("; ")
        raise (UsageFault if response.status_code == 422 else Fault)(
            cause or remedy, remedy if cause else "try again"
        )
    return content
