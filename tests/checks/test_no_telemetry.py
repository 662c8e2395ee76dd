import subprocess
import sys


def test_onnx_runtime_makes_no_device_id_and_queues_no_report(tmp_path):
    """In a bare environment, since it also keeps quiet wherever it sees a sign of CI."""
    code = "from models.speech_check import SpeechCheck; SpeechCheck()"
    subprocess.run([sys.executable, "-Bc", code], env={"HOME": tmp_path}, check=True)
    assert not list(tmp_path.iterdir())
