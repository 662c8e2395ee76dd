"""The installed command, run as a person would run it, on a scratch data directory."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import httpx

from controller.instance import running_panel

PROGRAM = str(Path(sys.executable).with_name("egg-controller"))
ONLY_THE_DETECTOR = {"vlm": {"backend": "none"}, "identity": {"enabled": False}, "ocr": {"enabled": False}}


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


class Egg:
    def __init__(self, folder, models=None, **settings):
        self.folder, self.models = folder, models
        self.data_dir = folder / "data"
        self.config = folder / "egg.yaml"
        self.env = dict(os.environ)
        self.process = None
        self.settings = {
            "data_dir": str(self.data_dir),
            "panel": {"port": 0},
            "audio": {"input": "none", "output": "none"},
            "camera_discovery": {"enabled": False},
            **ONLY_THE_DETECTOR,
            **(models.settings if models else {}),
        }
        self.configure(**settings)

    def configure(self, **settings):
        self.settings |= settings
        self.config.write_text(json.dumps(self.settings))

    def command(self, *arguments):
        return [PROGRAM, "--config", str(self.config), *map(str, arguments)]

    def cli(self, *arguments, **options):
        return subprocess.run(
            self.command(*arguments), env=self.env, cwd=self.folder, capture_output=True, text=True, **options
        )

    def json(self, *arguments):
        result = self.cli(*arguments, "--json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def start(self):
        with (self.folder / "serve.log").open("ab") as log:
            self.process = subprocess.Popen(self.command("serve"), env=self.env, cwd=self.folder, stderr=log)
        panel = eventually(lambda: running_panel(self.data_dir) or self.process.poll() is not None, 300)
        assert self.process.poll() is None, self.log
        self.url, self.token = panel.url, panel.token
        bearer = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(base_url=self.url, headers=bearer, timeout=60, trust_env=False)
        eventually(lambda: self.state()["components"]["store"]["state"] != "disabled")
        eventually(lambda: all(part["state"] != "starting" for part in self.state()["components"].values()))
        return self

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            assert self.process.wait(30) == 0, self.log
        assert "Traceback" not in self.log, self.log

    @property
    def log(self):
        path = self.folder / "serve.log"
        return path.read_text() if path.exists() else ""

    def state(self):
        return self.http.get("/api/state").json()

    def turns(self):
        return self.http.get("/api/turns").json()

    def ask(self, text):
        return self.http.post("/api/turns", json={"text": text}).raise_for_status().json()
