from datetime import UTC, datetime

import pytest

from trueloom.cli.failures import BadInput
from trueloom.cli.recall.notes import COLUMNS, read_notes
from trueloom.cli.recall.sheets import read_sheet
from trueloom.cli.recall.times import DateOrder, read_time


@pytest.fixture
def read(tmp_path):
    def read(content, name="notes.csv", order=None):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        notes = read_notes(read_sheet(tmp_path / name, COLUMNS), "home", order)
        return [(item.note.text, str(item.note.time.ToDatetime().date())) for item in notes]

    return read


@pytest.mark.parametrize(
    "content",
    [
        'text,at\n"Café, at 9",2024-02-01\nTea,2024-02-25\n',
        "\ufeffText ; AT\r\nCafé, at 9;01.02.2024\r\n;\r\n\r\nTea;25.02.2024\r\n",
        "cost, EUR;text;at\n4;Café, at 9;2024-02-01\n2;Tea;2024-02-25\n",
        '"text" ; "at"\n"Café, at 9" ; "2024-02-01"\n"Tea" ; "2024-02-25"',
        "sep=;\nMy notes\n\nDate;Note;\n2/1/2024;Café, at 9;\nDate;Note;\n2/25/24;Tea;",
        "text\tat\nCafé, at 9\t1 Feb 2024\nTea\t45347\n".encode("utf-16"),
        "| text | at |\n|---|---|\n| Café, at 9 | 2024/02/01 |\n| Tea | 20240225 |".encode(
            "cp1252"
        ),
        '[{"Text": "Café, at 9", "at": 1706745600}, {"text": "Tea", "date": "Feb 25th, 2024"}]',
    ],
)
@pytest.mark.parametrize("name", ["notes.csv", "notes"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content, name):
    assert read(content, name) == [("Café, at 9", "2024-02-01"), ("Tea", "2024-02-25")]


def test_plain_text_is_one_note_a_line(read):
    notes = read('[todo] call, text, or write\n\n  "Tea" at 5\n', "notes.txt")
    assert [text for text, _ in notes] == ["[todo] call, text, or write", '"Tea" at 5']


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,at\nA,01/02/2024", "line 2.*--date-order"),
        ("text,at\nA,13/02/2024\nB,02/13/2024\nC,01/02/2024", "line 4.*--date-order"),
        ("text,at\nA,May 2024", "line 2.*not a whole date"),
        ("text,at\nA,2024-02-01 10:00 XYZ", "line 2.*time zone"),
        ("id,text\n1,Tea, then cake", "line 2: has more cells"),
        ('id,text\n1,"Tea\n2,Cake', "line 2: a quote"),
        ('id,text\n1,"Tea\n2,"Cake"', "line 2: a quote"),
        ("id,text\n1,Tea\n1,Cake", "line 3.*also on line 2"),
        ("id,text\n1,", 'line 2: "text" is missing'),
        ("id,words\n1,Tea", 'header row with a "text"'),
        ('{"text": "a\\u0000b"}', "line 1.*NUL"),
    ],
)
def test_a_bad_file_is_refused_by_line_and_cause(read, content, cause):
    with pytest.raises(BadInput, match=cause):
        read(content)


def test_the_date_order_can_be_given(read):
    assert read("text,at\nA,01/02/2024", order=DateOrder.MDY) == [("A", "2024-01-02")]


@pytest.mark.parametrize(
    "spelling",
    [
        "2023-05-08T13:56:00Z",
        "2023-05-08 15:56 UTC+2",
        "1:56 pm on 8 May, 2023",
        "Mon, 08 May 2023 09:56:00 -0400",
        "2023年5月8日 13:56",
        "1683554160000",
    ],
)
def test_spellings_of_one_moment_agree(spelling):
    assert read_time(spelling, None) == datetime(2023, 5, 8, 13, 56, tzinfo=UTC)
