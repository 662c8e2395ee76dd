"""Stands in for each of a Jetson's programs, by the name that it is called by, inside a temporary root.

What is not a file lives in state.json. Every call is logged, and one that a real program would refuse fails.
"""

import json
import os
import shlex
import shutil
import sys
import zlib
from pathlib import Path

ROOT = Path(os.environ["PATH"].rpartition(":")[2]).parents[1]
HOME = ROOT / "home/ada"
STATE = json.loads((ROOT / "state.json").read_text())
AS_ROOT = "SUDO_USER" in os.environ
HERE = Path(sys.argv[1])


def script(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text((ROOT / "usr/bin/docker.template").read_text())
    path.chmod(0o755)


def after(words, option):
    return words[words.index(option) + 1]


def dpkg_query(*_):
    print(*(f"installed {name}" for name in STATE["packages"]), "config-files graphviz", sep="\n")


def apt_get(*words):
    assert AS_ROOT
    if "install" in words:
        names = words[words.index("--no-install-recommends") + 1 :]
        STATE["packages"] += names
        if "docker.io" in names:
            script(ROOT / "usr/bin/docker")


def apt_mark(_, *names):
    assert AS_ROOT
    STATE["packages"] = [name for name in STATE["packages"] if name not in names]
    if "docker.io" in names:
        (ROOT / "usr/bin/docker").unlink()


def id_(*_):
    print(*STATE["groups"])


def gpasswd(action, _, group):
    assert AS_ROOT
    (STATE["groups"].append if action == "--add" else STATE["groups"].remove)(group)


def groupadd(*_):
    assert AS_ROOT


udevadm = groupadd


def loginctl(action, user):
    assert AS_ROOT
    mark = ROOT / "var/lib/systemd/linger" / user
    mark.parent.mkdir(parents=True, exist_ok=True)
    mark.touch() if action == "enable-linger" else mark.unlink()


def nvidia_ctk(*_):
    assert AS_ROOT
    (ROOT / "etc/docker/daemon.json").write_text('{"runtimes": {"nvidia": {}}}')


def systemctl(*words):
    is_user = words[0] == "--user"
    verb, *_, unit = *words[is_user:], words[-1]
    assert verb == "is-enabled" or is_user != AS_ROOT
    folder = HOME / ".config/systemd/user" if is_user else ROOT / "etc/systemd/system"
    if verb == "is-enabled":
        assert unit in STATE["enabled"]
    elif verb in ("enable", "disable"):
        assert (folder / unit).exists()
        STATE["enabled"] = sorted(set(STATE["enabled"]) - {unit} | ({unit} if verb == "enable" else set()))
    elif verb == "daemon-reload" and is_user:
        unit = "omnius-daemon.service"
        drop_ins = [*folder.glob(f"{unit}.d/*.conf"), *ROOT.glob(f"run/user/*/systemd/user/{unit}.d/*.conf")]
        for file in [*folder.glob(unit), *sorted(drop_ins, key=lambda file: file.name)]:
            for line in file.read_text().splitlines():
                if line.startswith("ExecStart="):
                    assert line == "ExecStart=" or file.name == unit or not STATE["loaded"]
                    STATE["loaded"] = line.partition("=")[2]
    elif verb == "show" and STATE["loaded"]:
        print(
            f"{{ path={STATE['loaded'].split()[0]} ; argv[]={STATE['loaded']} ; ignore_errors=no ; pid=0 }}"
        )
    elif verb == "restart" and is_user:
        STATE["running"] = Path(STATE["loaded"].split()[1]).read_text()


def node(program, _):
    print(f"omnius v{Path(program).read_text()}")


def npm(verb, *words):
    if verb == "view":
        print(STATE["omnius"])
        return
    assert "omnius-guard" in os.environ["PIP_CONSTRAINT"]
    program = Path(after(words, "--prefix")) / "bin/omnius"
    program.parent.mkdir(parents=True)
    program.write_text(words[-1].partition("@")[2])


def ollama(verb, *names):
    models = STATE["models"]
    if verb == "list":
        print(
            "NAME  ID  SIZE  MODIFIED", *(f"{name}  {models[name]}  6 GB  now" for name in models), sep="\n"
        )
    elif verb == "pull":
        models[names[0]] = STATE["ornith"]
    elif verb == "cp":
        models[names[1]] = models[names[0]]
    else:
        for name in names:
            models.pop(name) if verb == "rm" else models[name]


def sg(group, _, line):
    assert group in STATE["groups"] and (ROOT / "usr/bin/docker").exists()
    verb, *words = shlex.split(line)[1:]
    images = STATE["images"]
    if verb == "pull":
        images.append(words[0])
    elif verb == "image":
        images.index(words[1]) if words[0] == "inspect" else images.remove(words[1])
    elif verb == "create":
        assert words[-1] in images
    elif verb == "cp":
        (folder := Path(words[1]) / Path(words[0]).name).mkdir()
        (folder / "build").write_text("cuda")
    elif verb == "run":
        assert "nvidia" in (ROOT / "etc/docker/daemon.json").read_text() and set(words) & set(images)
        for name in ("tiny.en", "base.en"):
            Path(after(words, "--volume").removesuffix(":/cache"), f"{name}.pt").touch()


def curl(*words):
    (target := Path(after(words, "--output"))).parent.mkdir(parents=True, exist_ok=True)
    target.write_text(words[-1])


def python3_10(*words):
    venv = Path(words[-1])
    shutil.rmtree(venv, ignore_errors=True)
    (venv / "lib/python3.10/site-packages").mkdir(parents=True)
    (venv / "pyvenv.cfg").write_text(
        f"include-system-site-packages = {'--system-site-packages' in words}".lower()
    )
    script(venv / "bin/python")
    script(venv / "bin/pip")


def python(_):
    build = HERE.parents[1] / "lib/python3.10/site-packages/torch/build"
    assert STATE["gpu"] and (build.read_text() == "cuda" if build.exists() else STATE["system torch"])


def pip(verb, *words):
    if verb == "show":
        assert HERE.with_name("uv").exists()
    elif "uv" in words:
        script(HERE.with_name("uv"))
    elif verb == "install":
        assert "--no-deps" in words and (HERE.parents[1] / "pip.conf").exists()
        if "--editable" in words:
            script(HERE.with_name("egg-controller"))


def uv(*words):
    Path(after(words, "--output-file")).write_text(str(zlib.crc32(str(words).encode())))


def egg_controller(*words):
    for name in words[words.index("pull") + 1 :]:
        (HOME / ".cache/egg/models" / name).mkdir(parents=True, exist_ok=True)


if __name__ == "__main__":
    call = " ".join([HERE.name, *sys.argv[2:]])
    with (ROOT / "calls.log").open("a") as log:
        print(call, file=log)
    try:
        assert not any(broken in call for broken in STATE["broken"])
        globals()[{"id": "id_"}.get(HERE.name, HERE.name.replace("-", "_").replace(".", "_"))](*sys.argv[2:])
    except (AssertionError, LookupError, ValueError, OSError):
        sys.exit(1)
    (ROOT / "state.new").write_text(json.dumps(STATE))
    (ROOT / "state.new").replace(ROOT / "state.json")
