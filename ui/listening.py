"""The panel's port, which can be taken long before its pages have loaded."""

from __future__ import annotations

import contextlib
import socket
from collections.abc import Iterator

from config.faults import Fault
from config.settings import PanelSettings


@contextlib.contextmanager
def listening(settings: PanelSettings) -> Iterator[tuple[socket.socket, str]]:
    """The panel's socket and its URL. Taken first, so that a busy port is reported before anything loads."""
    family, host = (
        (socket.AF_INET6, f"[{settings.host}]") if ":" in settings.host else (socket.AF_INET, settings.host)
    )
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0]
        remedy = "stop what holds it, or choose another with --port"
        raise Fault(f"The panel cannot listen on port {settings.port} ({reason})", remedy) from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield listener, f"http://{host}:{listener.getsockname()[1]}"
