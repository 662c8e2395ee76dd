"""A Jetson's Python environment, built around the one Torch that can use its GPU."""

from __future__ import annotations

import shlex
import zlib
from pathlib import Path

from config.faults import Fault

from .installation import Installation, join_groups
from .machine import Command, Machine, command, read, write
from .plan import Step
from .units import FILES, SIGNATURE, file_step

PINS = FILES / "jetson-pins.txt"
TORCH_IMAGE = "dustynv/l4t-pytorch:r36.2.0"
RELEASES_OF_THE_IMAGE = ((36, 2), (36, 3))  # later ones have another CUDA and cuDNN
_IN_THE_IMAGE = "/usr/local/lib/python3.10/dist-packages"
_TORCH_FOLDERS = (
    "torch",
    "torchgen",
    "functorch",
    "torchvision",
    "torch-2.2.0.dist-info",
    "torchvision-0.17.2+c1d70fe.dist-info",
)
# CUDA, TensorRT and the container runtime; the libraries that NVIDIA's Torch links to; downloads.
_SYSTEM_PACKAGES = ("nvidia-jetpack", "libopenblas-dev", "libopenmpi-dev", "libomp-dev", "curl")
_NETWORK = "check the network and the disk"
_CUDA_IS_LOST = 'reboot, or follow "When CUDA is lost" in docs/jetson.md'


def docker(*words: object, may_fail: bool = False) -> Command:
    """Through sg, since a group that was just joined is not yet part of this login."""
    return command("sg", "docker", "-c", shlex.join(map(str, ["docker", *words])), may_fail=may_fail)


def resolve(venv: Path, wanted: Path | str, into: Path, *more: object, feed: str = "") -> Command:
    """Lists each package that `wanted` needs on a Jetson, Torch apart, to be installed with --no-deps."""
    return command(
        *(venv / "bin/uv", "pip", "compile", wanted, *more, "--output-file", into, "--quiet"),
        *("--constraints", PINS, "--python", venv / "bin/python", "--system-certs"),
        *("--python-version", "3.10", "--python-platform", "aarch64-manylinux_2_35"),
        *("--only-binary", ":all:", "--no-binary", "pyalsaaudio"),
        *("--no-emit-package", "torch", "--no-emit-package", "torchvision"),
        feed=feed,
    )


def environment_steps(machine: Machine, installation: Installation, for_tests: bool) -> list[Step]:
    if machine.l4t and machine.l4t[0] != 36:
        raise Fault(
            f"This Jetson runs L4T R{machine.l4t[0]}, and Egg's packages are chosen for R36",
            "flash JetPack 6.0, or use `pip install .` in an environment that has a CUDA Torch",
        )
    proof = command(installation.program("python"), Path(__file__).with_name("cuda_proof.py"))
    system = [_system_packages(machine), join_groups(machine, "Let this user run containers", ("docker",))]
    again = Step(
        "Prove CUDA, with everything installed", lambda: machine.passes(proof), [proof], [], _CUDA_IS_LOST
    )
    if not installation.is_checkout:
        return [*system, again]
    venv = installation.venv
    return [
        *system,
        venv_step(machine, installation),
        file_step(
            "Stop pip from ever replacing Torch or bringing NumPy 2",
            venv / "pip.conf",
            f"{SIGNATURE}[install]\nconstraint = {(FILES / 'pip-guard.txt').as_uri()}\n",
        ),
        _torch(machine, installation, proof),
        _packages(installation, for_tests),
        again,
    ]


def _system_packages(machine: Machine) -> Step:
    wanted = [*(FILES / "system-packages.txt").read_text().split(), *_SYSTEM_PACKAGES]

    def missing() -> list[str]:
        listing = command("dpkg-query", "--show", "--showformat", r"${db:Status-Status} ${Package}\n")
        lines = (machine.ask(listing) or "").splitlines()
        # Docker's own packages conflict with Ubuntu's.
        return [name for name in wanted if f"installed {name}" not in lines] + ["docker.io"] * (
            not machine.has("docker")
        )

    # Just after flashing, unattended upgrades often hold the lock.
    apt = ("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--yes", "-o", "DPkg::Lock::Timeout=600")
    new = missing()
    return Step(
        "Install system packages",
        lambda: not missing(),
        [
            command("apt-get", "update", as_root=True, may_fail=True),
            command(*apt, "install", "--no-install-recommends", *new, as_root=True),
        ],
        # apt removes them once nothing else needs them; `remove` would take along whatever has come to.
        [command("apt-mark", "auto", *new, as_root=True)] if new else [],
        _NETWORK,
    )


def venv_step(machine: Machine, installation: Installation) -> Step:
    venv, pip = installation.venv, installation.program("pip")
    return Step(
        "Make the environment, with JetPack's TensorRT in view",
        lambda: (
            "include-system-site-packages = true" in read(venv / "pyvenv.cfg")
            and machine.passes(command(pip, "show", "uv"))
        ),
        [
            command(
                machine.root / "usr/bin/python3.10", "-m", "venv", "--clear", "--system-site-packages", venv
            ),
            command(pip, "install", "--upgrade", "--constraint", PINS, "pip", "uv"),
        ],
        [command("rm", "-rf", venv)],
        _NETWORK,
    )


def _torch(machine: Machine, installation: Installation, proof: Command) -> Step:
    title = f"Prove CUDA, or take Torch from {TORCH_IMAGE}"
    if machine.l4t not in RELEASES_OF_THE_IMAGE:
        remedy = (
            "that image fits JetPack 6.0 only, so install NVIDIA's Torch and torchvision for this release"
        )
        return Step(title, lambda: machine.passes(proof), [], [], remedy)
    venv, pip = installation.venv, installation.program("pip")
    site, needs = venv / "lib/python3.10/site-packages", venv / "torch-needs.txt"
    clear = command("rm", "-rf", *(site / folder for folder in _TORCH_FOLDERS))
    has_image = machine.passes(docker("image", "inspect", TORCH_IMAGE))
    return Step(
        title,
        lambda: machine.passes(proof),
        [
            *([] if has_image else [docker("pull", TORCH_IMAGE)]),
            docker("rm", "--force", "egg-torch", may_fail=True),
            docker("create", "--name", "egg-torch", "--network", "none", TORCH_IMAGE),
            command(pip, "uninstall", "--yes", "torch", "torchvision", may_fail=True),
            clear,
            *(docker("cp", f"egg-torch:{_IN_THE_IMAGE}/{folder}", site) for folder in _TORCH_FOLDERS),
            docker("rm", "egg-torch"),
            resolve(venv, "-", needs, feed="torchvision\n"),
            command(pip, "install", "--no-deps", "--requirement", needs),
            proof,
        ],
        [clear, *([] if has_image else [docker("image", "rm", TORCH_IMAGE, may_fail=True)])],
        f"{_NETWORK}; if only the proof failed, {_CUDA_IS_LOST}",
    )


def _packages(installation: Installation, for_tests: bool) -> Step:
    venv, pip = installation.venv, installation.program("pip")
    project, listing = installation.source / "pyproject.toml", venv / "packages.txt"
    mark = venv / ("test-packages.done" if for_tests else "packages.done")
    recipe = f"{zlib.crc32(project.read_bytes() + PINS.read_bytes()):08x}\n"
    return Step(
        f"Install Egg{' and its test tools' * for_tests}, each package with --no-deps",
        lambda: read(mark) == recipe,
        [
            resolve(venv, project, listing, *(["--extra", "dev"] if for_tests else [])),
            command(pip, "install", "--no-deps", "--requirement", listing),
            command(pip, "install", "--no-deps", "--editable", installation.source),
            *write(mark, recipe),
        ],
        [command("rm", "-f", mark)],  # the packages go with the environment
        _NETWORK,
    )
