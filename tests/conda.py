"""Programs from conda-forge, installed once into the user's cache."""

import shutil
import subprocess

import platformdirs
import pytest
from filelock import FileLock


def conda_program(program, *packages):
    prefix = platformdirs.user_cache_path("egg-tests") / program
    with FileLock(f"{prefix}.lock"):
        if not (prefix / "bin" / program).exists():
            if not shutil.which("micromamba"):
                pytest.skip(f"needs micromamba on PATH, to install {program} from conda-forge")
            subprocess.run(
                ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages], check=True
            )
    return prefix / "bin" / program
