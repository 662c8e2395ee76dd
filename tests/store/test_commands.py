import json
import subprocess
import sys

import pytest

from controller.instance import claim
from tests.store.helpers import files_holding, found, turn, write

TALK = """time,speaker,text,id
2024-05-01 09:00,Ana,My passport is in the blue drawer,a1
2024-05-02 09:00,Ben,The boiler was serviced,b1
never,Ben,A bad row,b2
2024-05-03 09:00,Ana,I moved the passport to the safe,a2
"""


@pytest.fixture
def egg(tmp_path, data_dir, embedder):
    (tmp_path / "egg.yaml").write_text(f"data_dir: {data_dir}")
    (tmp_path / "talk.csv").write_text(TALK)

    def run(*arguments, status=0, given=""):
        program = [
            sys.executable,
            "-c",
            "from tools.cli import main; main()",
            "--config",
            tmp_path / "egg.yaml",
        ]
        done = subprocess.run([*program, *arguments, "--json"], input=given, capture_output=True, text=True)
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


def test_import_search_back_up_forget_and_restore(egg, tmp_path, data_dir):
    (first,), (again,) = (egg("memory", "import", tmp_path / "talk.csv") for _ in range(2))
    assert (first["imported"], first["skipped"], first["bad_rows"][0]["line"]) == (3, 1, 4)
    assert (again["imported"], again["skipped"]) == (0, 4)
    answers = egg("memory", "search", "-", "--limit", "1", given="Where is my passport?\n\nheating repair\n")
    assert [[hit["source_id"] for hit in answer["hits"]] for answer in answers] == [["a2"], ["b1"]]
    assert answers[0]["hits"][0]["time"].startswith("2024-05-03T09:00")

    egg("memory", "backup", tmp_path / "backup")
    assert egg("memory", "forget", "--person", "Ana")[0]["removed"] == 0
    (forgotten,) = egg("memory", "forget", "--person", "Ana", given="y\n")
    assert (forgotten["kinds"]["said"], forgotten["remaining_traces"]) == (2, 0)
    assert files_holding(data_dir, "passport") == []
    egg("memory", "restore", tmp_path / "backup")
    assert (
        egg("memory", "forget", "--since", "2 May 2024", "--until", "2024-05-03", "--yes")[0]["removed"] == 1
    )
    assert egg("memory-audit")[0]["evidence"]["said"] == 2
    assert egg("memory", "verify")[0]["ok"]
    (data_dir / "media" / "stray").touch()
    assert not egg("memory", "verify", status=1)[0]["ok"]


async def test_beside_a_running_controller(egg, tmp_path, store):
    await write(store, turn("The code is marzipan"))
    with claim(store.data_dir):
        egg("memory", "import", tmp_path / "talk.csv")
        assert await found(store, "boiler", 1) == ["The boiler was serviced"]
        assert egg("memory", "forget", "--matching", "marzipan", "--yes")[0]["remaining_traces"] == 0
        assert await found(store, "code") == []
        egg("memory", "backup", tmp_path / "backup")
        egg("memory", "restore", tmp_path / "backup", status=1)
        egg("memory", "migrate", status=1)


@pytest.mark.parametrize(
    "arguments",
    [
        ["forget", "--yes"],
        ["forget", "--person", "Ana", "--matching", "x"],
        ["forget", "--since", "soon"],
        ["import", "absent.csv"],
    ],
)
def test_wrong_usage(egg, arguments):
    assert egg("memory", *arguments, status=2) == []
