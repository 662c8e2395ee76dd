"""The panel's port, which can be taken long before its pages have loaded."""

from __future__ import annotations

import contextlib
import socket
from collections.abc import Iterator

from config.faults import Fault


@contextlib.contextmanager
def listening(host: str, port: int) -> Iterator[tuple[socket.socket, str]]:
    """The panel's socket and its URL. Taken first, so that a busy port is reported before anything loads."""
    with listen(host, port, "stop what holds it, or choose another with --port") as listener:
        yield listener, f"http://{authority(host, listener.getsockname()[1])}"


def listen(host: str, port: int, remedy: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0]
        raise Fault(f"The panel cannot listen on port {port} ({reason})", remedy) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
