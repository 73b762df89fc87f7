import gzip
import json

import pytest

from trueloom.cli.failures import BadInput, BadRow
from trueloom.cli.files import read_file
from trueloom.cli.rows import read_rows, scan_pieces, scan_rows, warn_of_unknown_fields

ROWS = [{"id": 1, "text": "café – one"}, {"id": 2, "text": "two"}]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)

SAVED = {
    "clean": LINES.encode(),
    "byte order mark": LINES.encode("utf-8-sig"),
    "joined files": b"".join(line.encode("utf-8-sig") for line in LINES.splitlines(True)),
    "crlf and blank lines": LINES.replace("\n", "\r\n \r\n").encode(),
    "old mac": LINES.replace("\n", "\r").encode(),
    "utf-16": LINES.encode("utf-16"),
    "utf-16 with no mark": LINES.encode("utf-16-le"),
    "utf-32": LINES.encode("utf-32"),
    "windows-1252": LINES.encode("cp1252"),
    "gzip": gzip.compress(LINES.encode("utf-16")),
    "array": json.dumps(ROWS, indent=2).encode(),
    "laid out values": "\n".join(json.dumps(row, indent=2) for row in ROWS).encode(),
    "capitals": LINES.replace('"text"', '"Text "').encode(),
}


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (tmp_path / "rows.jsonl").write_bytes(data)
        return tmp_path / "rows.jsonl"

    return save


@pytest.mark.parametrize("form", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(saved, form):
    rows = read_rows(saved(SAVED[form]))
    assert [(row.text("id"), row.text("text")) for row in rows] == [
        ("1", "café – one"),
        ("2", "two"),
    ]


def test_bad_lines_are_named_and_the_others_kept(saved):
    data = '{"id": "é"}\n\n{"id": \n'.encode() + b'{"id": "\xe9"}\n' + b"[" * 9999 + b'\n{"id": 6}'
    first, cut, undecodable, deep, last = scan_rows(read_file(saved(data)))
    assert (first.line, last.line) == (1, 6)
    assert "rows.jsonl, line 3: not JSON" in str(cut)
    assert "line 4: holds bytes that are not UTF-8" in str(undecodable)
    assert "line 5: the JSON is nested too deeply" in str(deep)


def test_a_laid_out_document_has_one_error_and_true_lines(saved):
    text = json.dumps(ROWS, indent=2)
    assert [row.line for row in read_rows(saved(text.encode()))] == [2, 6]
    (bad,) = scan_rows(read_file(saved(text.replace('"two"', "two").encode())))
    assert "line 8: not JSON" in str(bad)


@pytest.mark.parametrize("indent", [None, 1], ids=["lines", "document"])
def test_a_file_of_several_pieces_keeps_its_rows_and_their_lines(saved, indent):
    rows = [{"id": number, "text": "é" * 900_000} for number in range(7)]
    parts = [json.dumps(row, ensure_ascii=False, indent=indent) for row in rows]
    path = saved("\r\n".join(parts).encode())
    pieces, done = zip(*scan_pieces(path, lambda _: False), strict=True)
    read = [row for piece in pieces for row in piece]
    assert [row.value for row in read] == rows
    assert read[-1].line == (25 if indent else 7)
    assert sum(done) == pytest.approx(path.stat().st_size, rel=0.01)


def test_a_cut_archive_is_bad_input(saved):
    with pytest.raises(BadInput, match=r"cannot read .*ended before"):
        read_rows(saved(gzip.compress(LINES.encode())[:-12]))


def test_a_field_of_the_wrong_kind_is_named(saved):
    (row,) = read_rows(saved(b'{"text": ["a"]}'))
    with pytest.raises(BadRow, match='line 1: "text" must be text, not a list'):
        row.text("text")
    with pytest.raises(BadRow, match='"space" is missing'):
        row.text("space", required=True)


def test_an_unknown_field_gets_one_warning(saved, capsys):
    warn_of_unknown_fields(read_rows(saved(LINES.encode())), known={"id"})
    assert capsys.readouterr().err.count('unknown field "text"') == 1


def test_a_missing_file_is_bad_input(tmp_path):
    with pytest.raises(BadInput, match=r"cannot read .*absent"):
        read_rows(tmp_path / "absent")
