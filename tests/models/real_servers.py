"""A real Ollama and a real llama-server from conda-forge, both serving SmolLM2-135M."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import time

import httpx
import platformdirs
import pytest
from filelock import FileLock

from models import weights
from models.manifest import MODELS

CACHE = platformdirs.user_cache_path("egg") / "test-servers"
TEMPLATE = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
)


def installed(package, program):
    prefix = CACHE / package
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / "install.lock"):
        if not (prefix / "whole").exists():
            if not shutil.which("micromamba"):
                pytest.skip(f"needs micromamba on PATH, to install {package}")
            shutil.rmtree(prefix, ignore_errors=True)
            command = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", f"{package}=*=cpu*"]
            if subprocess.run(command, check=False).returncode:
                pytest.skip(f"conda-forge's {package} does not install here")
            (prefix / "whole").touch()
    return prefix / "bin" / program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def serving(command, ready_url, env=None):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=env, **quiet) as process:
        try:
            while not _answers(ready_url):
                assert process.poll() is None, f"{command[0]} stopped"
                time.sleep(0.1)
            yield process
        finally:
            process.terminate()


def _answers(url):
    with contextlib.suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False).is_success


@contextlib.contextmanager
def ollama(home):
    """Yields its URL and the GGUF file that it made from the safetensors."""
    program, address = installed("ollama", "ollama"), f"127.0.0.1:{free_port()}"
    model = MODELS["smollm2-135m"]
    shutil.copytree(weights.download(model), home / "source")
    (home / "Modelfile").write_text(f'FROM ./source\nTEMPLATE """{TEMPLATE}"""\nPARAMETER stop <|im_end|>\n')
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    with serving([program, "serve"], f"http://{address}/api/version", env):
        subprocess.run([program, "create", "smol"], cwd=home, env=env, check=True, capture_output=True)
        store = home / ".ollama/models"
        layers = json.loads(next(store.glob("manifests/*/*/smol/latest")).read_text())["layers"]
        digest = next(layer["digest"] for layer in layers if layer["mediaType"].endswith(".model"))
        yield f"http://{address}", store / "blobs" / digest.replace(":", "-")


@contextlib.contextmanager
def llama_server(gguf, key):
    program, port = installed("llama.cpp", "llama-server"), str(free_port())
    command = [
        program,
        "-m",
        gguf,
        "--host",
        "127.0.0.1",
        "--port",
        port,
        "-c",
        "2048",
        *("--top-k", "1"),  # left to chance, so small a model sometimes writes a broken call
        "-np",
        "1",
        "-t",
        "1",
    ]
    command += ["--jinja", "--chat-template", "chatml", "--api-key", key]
    with serving(command, f"http://127.0.0.1:{port}/health"):
        yield f"http://127.0.0.1:{port}/v1"
