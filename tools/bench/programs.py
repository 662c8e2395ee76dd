"""Other people's programs that benchmarks and tests run."""

from __future__ import annotations

import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs
from filelock import FileLock

from config.faults import Fault


def from_conda(program: str, *packages: str) -> Path:
    """From conda-forge, installed once into the user's cache."""
    prefix = platformdirs.user_cache_path("egg-tests") / program
    with FileLock(f"{prefix}.lock"):
        if not (prefix / "bin" / program).exists():
            if not shutil.which("micromamba"):
                raise Fault(f"{program} comes from conda-forge", "put micromamba on PATH")
            install = ["micromamba", "create", "-qy", "-p", str(prefix), "-c", "conda-forge", *packages]
            subprocess.run(install, stdout=sys.stderr, check=True)
    return prefix / "bin" / program
