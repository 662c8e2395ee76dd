"""Borrowing devices from a running controller. If this process dies, the loan lapses and they return."""

from __future__ import annotations

import contextlib
import threading
from pathlib import Path

import httpx

from config.faults import Fault
from config.preferences import Preferences
from controller import instance
from controller.loan import LAPSE_SECONDS, Kind

RENEW_SECONDS = 0.1  # also how soon a mute is noticed
PATIENCE_SECONDS = 90  # for a reply to end


class Borrower:
    """It finds the controller anew each time, so one that starts or restarts meanwhile lends as well."""

    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._wanted: frozenset[Kind] = frozenset()
        self._held: frozenset[str] = frozenset()
        self._controller_is_muted = False
        self._renewed, self._done = threading.Condition(), threading.Event()
        self._http = httpx.Client(timeout=LAPSE_SECONDS, trust_env=False, verify=False)  # on loopback
        self._thread = threading.Thread(target=self._keep_renewing, name="loan", daemon=True)

    def __enter__(self) -> Borrower:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()
        self._wanted = frozenset()
        self._renew()
        self._http.close()

    @property
    def muted(self) -> bool:
        """The file counts with no controller, and the controller's word counts when its disk is full."""
        return self._controller_is_muted or Preferences.load(self._data_dir).muted

    def borrow(self, *kinds: Kind) -> None:
        """They are kept until the run ends."""
        self._wanted |= set(kinds)
        with self._renewed:
            if not self._renewed.wait_for(lambda: self._wanted <= self._held, PATIENCE_SECONDS):
                raise Fault("The running controller did not lend its devices", "try again, or stop it first")

    def _keep_renewing(self) -> None:
        while not self._done.wait(RENEW_SECONDS):
            if self._wanted:
                self._renew()

    def _renew(self) -> None:
        wanted, held = self._wanted, frozenset[str]()
        if not instance.is_running(self._data_dir):
            held, self._controller_is_muted = wanted, False
        elif panel := instance.running_panel(self._data_dir):
            with contextlib.suppress(httpx.HTTPError):
                bearer = {"Authorization": f"Bearer {panel.token}"}
                response = self._http.put(
                    f"{panel.url}/api/loan", json={"kinds": list(wanted)}, headers=bearer
                )
                terms = response.raise_for_status().json()
                held, self._controller_is_muted = frozenset(terms["lent"]), terms["muted"]
        with self._renewed:
            self._held = held
            self._renewed.notify_all()
