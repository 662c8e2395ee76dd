"""A round: break something and ask, mend it, and ask again. A slow recovery runs on into the next."""

from __future__ import annotations

import contextlib
import itertools
import re
import sys
import time
import traceback
from collections.abc import Callable

from .faults_home import Home
from .faults_household import Household
from .faults_mishaps import CLOCK, VOICE, Mishap, every_mishap
from .faults_watch import Incident, Watch

ROUND_SECONDS = 30
BROKEN_SECONDS = 10  # at least, and then until it is noticed
NOTICING_SECONDS = 40
ASKING_SECONDS = 8  # kept free for a round's last question
CLEARING_SECONDS = 180
MOMENTS = BEFORE, DURING, UNASKED = "before a question", "during a reply", "in a silence"


class Rounds:
    def __init__(self, home: Home, household: Household, watch: Watch, only: re.Pattern[str]) -> None:
        self.answers: list[bool] = []  # to the spoken questions that were owed one
        self.panel_looks: list[bool] = []
        self.errors: list[str] = []  # whatever else went wrong in a round
        self.exited = False
        self.seconds = 0.0
        self._home, self._household, self._watch = home, household, watch
        self._home.wait(lambda: watch.well >= {*VOICE, *home.cameras}, CLEARING_SECONDS)
        wanted = [mishap for mishap in every_mishap(home) if only.search(mishap.title)]
        self._mishaps = [mishap for mishap in wanted if mishap.part in watch.well]
        self.left_out = sorted({mishap.part for mishap in wanted} - watch.well)  # these never worked

    def play(self, seconds: float) -> None:
        began = time.monotonic()
        for number, mishap in enumerate(itertools.cycle(self._mishaps)):
            due = began + number * ROUND_SECONDS
            self._home.wait(lambda: False, due - time.monotonic())
            if self._home.has_exited or max(due, time.monotonic()) - began >= seconds:
                break
            moment = MOMENTS[sum(divmod(number, len(self._mishaps))) % len(MOMENTS)]  # another at each pass
            _tell(f"{(time.monotonic() - began) / 60:5.1f} min, round {number + 1}: {mishap.title} {moment}")
            try:
                self._round(mishap, due + ROUND_SECONDS, moment)
            except Exception as error:
                traceback.print_exc()
                self.errors.append(f"round {number + 1}, {mishap.title}: {error!r}")
        self._home.wait(lambda: not self._watch.open, CLEARING_SECONDS)
        self.exited, self.seconds = self._home.has_exited, time.monotonic() - began

    def _round(self, mishap: Mishap, end: float, moment: str) -> None:
        home, watch, household = self._home, self._watch, self._household
        if not home.wait(lambda: mishap.part in watch.well - self._struck, ROUND_SECONDS):
            _tell("  left out: the part is not over its last fault")
            return
        incident, watch.target = Incident(mishap, time.monotonic()), mishap.part
        with contextlib.ExitStack() as broken:

            def strike() -> None:
                incident.struck = time.monotonic()
                broken.enter_context(mishap.lasting())
                watch.incidents.append(incident)
                broken.callback(lambda: setattr(incident, "mended", time.monotonic()))
                if not mishap.is_mended:
                    broken.close()

            owed = mishap.part not in VOICE
            if moment == DURING:
                self._ask("meanwhile", owed, strike)
            else:
                strike()
            if moment == BEFORE:
                self._ask("meanwhile", owed)
            if mishap.part in ("store", CLOCK):
                if not household.type():
                    self.errors.append(f"{mishap.title}: a typed question was not answered")
                household.set_reminder()
            if mishap.is_mended:
                home.wait(lambda: False, incident.struck + BROKEN_SECONDS - time.monotonic())
            # Nothing shows that a sound server's loudspeaker has gone until it is played to.
            if mishap.is_mended and mishap.part != "loudspeaker":
                home.wait(
                    lambda: bool(incident.noticed), incident.struck + NOTICING_SECONDS - time.monotonic()
                )
        # A question opens a server at once, but it cannot be heard or answered before the devices are back.
        patience = CLEARING_SECONDS if mishap.part in home.plugs else end - time.monotonic() - ASKING_SECONDS
        home.wait(lambda: incident.cleared is not None, patience)
        self._ask("afterwards", owed=True)
        if mishap.part in ("store", CLOCK):
            household.set_reminder()
        self.panel_looks.append(household.sees_panel_live(len(watch.well & {*home.cameras})))
        _tell(f"  {_progress(incident)}; the panel is {'live' if self.panel_looks[-1] else 'NOT LIVE'}")

    @property
    def _struck(self) -> set[str]:
        return {incident.mishap.part for incident in self._watch.open}

    def _ask(self, when: str, owed: bool, on_reply: Callable[[], object] = lambda: None) -> None:
        answered = self._household.ask(on_reply)
        if owed:
            self.answers.append(answered)
        _tell(f"  {when}: {'answered' if answered else 'NOT ANSWERED' if owed else 'no answer, none owed'}")
        if owed and not answered:
            for turn in self._home.api.get("/api/turns?limit=1").raise_for_status().json():
                shown = ("heard", "reply", "outcome", "reason", "timings_ms")
                _tell(f"  the newest turn that is stored: {[turn[key] for key in shown]}")


def _progress(incident: Incident) -> str:
    noticed = f"noticed in {incident.noticed - incident.struck:.1f} s" if incident.noticed else "not noticed"
    seconds = incident.recovery_seconds
    return f"{noticed}, " + ("not yet clear" if seconds is None else f"clear in {seconds:.1f} s")


def _tell(line: str) -> None:
    print(line, file=sys.stderr)
