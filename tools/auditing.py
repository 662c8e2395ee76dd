"""The audit, by the running controller or else by this process."""

from __future__ import annotations

import asyncio
import logging

from config.settings import Settings
from controller import instance
from models.readiness import Check

from . import client


def run_audit(settings: Settings) -> list[Check]:
    if panel := instance.running_panel(settings.data_dir):
        return [Check(**check) for check in client.call(panel, "GET", "/api/audit")["checks"]]

    from controller.audit import audit_stopped

    logging.getLogger("controller").setLevel(logging.ERROR)  # the report says it
    return asyncio.run(audit_stopped(settings))
