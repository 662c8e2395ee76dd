"""The examples of docs/extending.md, applied to a copy of the source."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = ("behaviors", "config", "controller", "drivers", "models", "store", "tests")
BLOCKS = re.findall(r"```(python|diff)\n# (\S+)\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.S)


def patched(source, diff):
    for hunk in diff.split("\n\n"):
        old, new = (
            "".join(f"\n{line[1:]}" for line in hunk.splitlines() if line[0] != sign) for sign in "+-"
        )
        assert source.count(f"{old}\n") == 1, f"the page's wiring no longer fits: {old}"
        source = source.replace(f"{old}\n", f"{new}\n")
    return source


def test_each_is_one_file_and_one_line_and_together_they_warn_of_the_heat(tmp_path):
    assert [kind for kind, _, _ in BLOCKS] == ["python", "diff"] * 3
    for package in PACKAGES:
        shutil.copytree(ROOT / package, tmp_path / package)
    for kind, name, text in BLOCKS:
        path = tmp_path / name
        if kind == "diff":
            assert len(re.findall(r"^\+(?!from )", text, re.M)) == 1
            text = patched(path.read_text(), text)
        else:
            assert not path.exists()
        path.write_text(text)

    run = subprocess.run(
        [sys.executable, "-m", "tests.extending.warm_room", tmp_path / "room"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (run.returncode, run.stdout) == (0, "It is too warm in here.\n"), run.stderr
