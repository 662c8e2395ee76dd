import json
from datetime import datetime, timezone

import pytest

from config.faults import UsageFault
from tools import memory_import

WHEN = datetime(2024, 5, 18, 13, 56).timestamp()


def read(tmp_path, content, **options):
    (file := tmp_path / "talk").write_bytes(content if isinstance(content, bytes) else content.encode())
    return memory_import.read(file, **options)


@pytest.mark.parametrize(
    "content",
    [
        'time,speaker,text,id\n2024-05-18T13:56,Zoë,"Hi, you",7',
        "\ufeffOur talks\r\n\r\nID; Text ;SPEAKER;Time\r\n;;;\r\n7;Hi, you;Zoë;18.05.2024 13:56\r\n\r\n",
        "Date\tTime\tName\tMessage\tid\n5/18/24\t1:56 PM\tZoë\tHi, you\t7\n".encode("utf-16"),
        "sep=|\ntime|speaker|text|id|mood\r1:56 pm on 18 May, 2024|Zoë|Hi, you|7|glad|",
        json.dumps({"Time": WHEN, "Speaker": "Zoë", "Text": "Hi, you", "Id": 7}),
        "Export\n"
        + json.dumps([{"time": WHEN * 1000, "speaker": "Zoë", "text": "Hi, you", "id": "7"}], indent=2),
        'time,speaker,text,id\n45430.5805555556,Zoë,"Hi, you",7',
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    (line,), bad = read(tmp_path, content)
    assert (line.time, line.speaker, line.text, line.source_id, bad) == (WHEN, "Zoë", "Hi, you", "7", [])


@pytest.mark.parametrize("time", ["2024-05-18T11:56Z", "2024-05-18 13:56 UTC+2", "18 May 2024 7:56 EDT"])
def test_zones(tmp_path, time):
    (line,), _ = read(tmp_path, f"time,speaker,text\n{time},Ana,Hi")
    assert line.time == datetime(2024, 5, 18, 11, 56, tzinfo=timezone.utc).timestamp()


def test_bad_rows_are_reported_by_line_and_the_rest_is_kept(tmp_path):
    lines, bad = read(
        tmp_path,
        'time,speaker,text\n2024-05-02,Ana,"Two\nlines"\nsoon,Ana,Hi\n13:56,Ana,Hi\n2024-05-02,Ana,\n'
        '2024-05-02,Ana,Hi, you\n2024-05-02,Ana,"Unclosed\n2024-05-01,Ben,Earlier\n',
    )
    assert [line.text for line in lines] == ["Earlier", "Two\nlines"]
    assert [row.line for row in bad] == [4, 5, 6, 7, 8]
    good = '{"time": "2024-05-02", "speaker": "Ana", "text": "Hi"}'
    lines, bad = read(tmp_path, f'{good}\n{{"time": \n\n7\n{{"text": [1]}}\n{good}')
    assert (len(lines), [row.line for row in bad]) == (2, [2, 4, 5])


def test_day_and_month_are_never_guessed(tmp_path):
    content = "time,speaker,text\n01/02/2024,Ana,Hi\n"
    with pytest.raises(UsageFault, match=r"line 2.*--day-first"):
        read(tmp_path, content)
    february = datetime(2024, 2, 1).timestamp()
    assert read(tmp_path, content, day_first=True)[0][0].time == february
    assert read(tmp_path, content + "13/02/2024,Ana,Hi")[0][0].time == february


@pytest.mark.parametrize(
    "content", [b"", b"a,b\n1,2", b"time,speaker,text\n2024-05-02,Zo\xeb,Hi", bytes(range(256))]
)
def test_other_files_are_refused(tmp_path, content):
    with pytest.raises(UsageFault):
        read(tmp_path, content)
