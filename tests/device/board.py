"""A freshly flashed Jetson in a temporary folder. Only the programs in that folder can be found."""

import json
import shutil
import sys
from pathlib import Path

from tools.device.installation import Installation
from tools.device.machine import Machine

REPOSITORY = Path(__file__).parents[2]
RELEASE = "# R36 (release), REVISION: 3.0, GCID: 36191598, BOARD: generic, EABI: aarch64\n"
REAL = "install sync mv rm cp mkdir touch env sh cmp".split()  # noqa: SIM905
SCRIPTED = (
    "dpkg-query apt-get apt-mark id gpasswd groupadd udevadm loginctl nvidia-ctk systemctl ollama sg curl"
)


class Board:
    def __init__(self, root, release=RELEASE):
        self.root, self.machine = root, Machine.under(root, "ada")
        self.home, self.checkout = self.machine.home, self.machine.home / "egg"
        self.installation = Installation(self.checkout, self.checkout / ".venv", None)
        self.put("run/systemd/system/.keep", "")
        self.put("etc/group", "audio:x:29:\nvideo:x:44:ada\n")
        self.put("etc/docker/daemon.json", '{"debug": true}')
        self.put("home/ada/egg/egg", "")
        self.put("home/ada/egg/pyproject.toml", "[project]")
        if release:
            self.put("etc/nv_tegra_release", release)
            self.put("proc/device-tree/model", "NVIDIA Jetson AGX Orin Developer Kit\0")
        programs = Path(__file__).with_name("programs.py")
        self.stand_in = f'#!/bin/sh\nexec "{sys.executable}" -IS "{programs}" "$0" "$@"\n'
        for name in (*SCRIPTED.split(), "python3.10", "docker.template"):
            self.put(f"usr/bin/{name}", self.stand_in)
        self.put("usr/bin/sudo", '#!/bin/sh\nSUDO_USER=ada exec "$@"\n')
        for name in REAL:
            (root / "usr/bin" / name).symlink_to(shutil.which(name))
        (root / "usr/bin/sync").unlink()
        self.put("usr/bin/sync", "#!/bin/sh\n")  # the real one would flush this machine's disks
        lists = {"packages": ["gcc"], "groups": ["ada", "video"], "enabled": [], "images": [], "broken": []}
        rest = {"models": {}, "ornith": "aaa", "loaded": "", "gpu": True, "system torch": False}
        self.put("state.json", json.dumps(lists | rest))

    def put(self, name, text):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
        return path

    @property
    def state(self):
        return json.loads((self.root / "state.json").read_text())

    def set(self, **changes):
        self.put("state.json", json.dumps(self.state | {k.replace("_", " "): v for k, v in changes.items()}))

    def calls(self):
        """Those since the last time that this was asked."""
        (log := self.root / "calls.log").touch()
        lines = log.read_text().splitlines()
        log.unlink()
        return lines

    def contents(self, with_times=False):
        files = (path for path in self.root.rglob("*") if path.is_file() and not path.is_symlink())
        return self.state, {
            str(path.relative_to(self.root)): (path.read_text(), with_times and path.stat().st_mtime_ns)
            for path in files
            if path.name not in ("calls.log", "state.json", "bootstrap.json", "update.lock")
        }
