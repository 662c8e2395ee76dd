import os
import subprocess
import sys

PROGRAM = "import models.weights, huggingface_hub.utils as hub; print(hub.build_hf_headers()['user-agent'])"


def test_a_download_does_not_say_what_else_is_installed():
    plain = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    sent = subprocess.check_output([sys.executable, "-c", PROGRAM], env=plain, text=True)
    assert [part.partition("/")[0] for part in sent.split("; ")] == ["unknown", "hf_hub", "python"]
