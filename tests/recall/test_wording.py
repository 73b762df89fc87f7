import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trueloom.recall.domain import wording

PIECES = [
    "[",
    "[[",
    "]",
    "note",
    "NOTE",
    ":",
    " ",
    "\n",
    "\r",
    "\u2028",
    "\x1b",
    "ab12",
    "space",
    "\u200b",
]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12).map("".join)


@given(hostile)
def test_quoted_text_can_neither_start_a_line_nor_open_a_citation(text):
    quoted = wording.quoted(text)
    assert all(line.startswith("> ") for line in quoted.splitlines())
    assert not re.search(r"\[\s*(note|space)\s*:|\x1b", quoted, re.I)


@given(hostile)
def test_a_name_stays_on_its_line_and_opens_nothing(name):
    assert len(wording.inline(name).splitlines()) <= 1
    assert "[" not in wording.inline(name)


def test_ordinary_brackets_are_read_out_as_written():
    text = "See [photo: a dog] and items[0] < 3, [1]"
    assert wording.quoted(text) == f"> {text}"


@pytest.mark.parametrize("forged", ["[no\u200bte:ab12]", "[n\u00adote:ab12]", "[ｎｏｔｅ：ab12]"])
def test_a_citation_cannot_be_forged_with_unseen_or_wide_letters(forged):
    assert wording.quoted(forged) == f"> ⟦{forged[1:]}"
