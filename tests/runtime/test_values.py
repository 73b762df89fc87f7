"""The runtime's small pure parts."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trueloom.runtime.context import Origin, new_ticket_id
from trueloom.runtime.errors import InvalidField
from trueloom.runtime.fencing import block, defuse
from trueloom.runtime.metrics import BoundedLabel
from trueloom.runtime.paging import read_page
from trueloom.runtime.wire import read_context
from trueloom.type.v1 import context_pb2

PIECES = ["<", ">", "/", "[", "]", " ", "\n", '"', "rule", "SHAPE:", "#", "7", "note", "［", "＜"]
hostile_text = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(hostile_text, hostile_text)
def test_text_cannot_leave_its_block_or_forge_a_marker_or_citation(text, attribute):
    fenced = block("rule", text, id=attribute)
    assert len(re.findall(r"<\s*/\s*rule", fenced)) == 1
    assert fenced.count("<rule") == 1
    assert re.match(r'<rule id="[^">\n]*">', fenced)
    assert not re.search(r"\[\[|\[\s*(note\s*)?#?\d", fenced)


@pytest.mark.parametrize("text", ["if a < b and b > c", "x <= 3", "see [the guide](a.md)", "a[i]"])
def test_ordinary_brackets_are_left_alone(text):
    assert defuse(text) == text


def test_a_ticket_id_alone_makes_a_turn_a_private_retry():
    message = context_pb2.TurnContext(conversation_id="c", turn_id="t", origin="ORIGIN_HUMAN")
    message.ticket.id = new_ticket_id(private=True)
    context = read_context(message)
    assert (context.private, context.origin) == (True, Origin.RETRY)


def test_a_page_token_leads_on_and_only_under_the_same_filters():
    items, token = read_page(2, "", "notes", "held").cut([1, 2, 3], key=lambda n: [n, "x"])
    assert items == [1, 2]
    following = read_page(2, token, "notes", "held")
    assert following.after == [2, "x"]
    assert following.cut([3], key=str) == ([3], "")
    for bad_token, state in ((token, "committed"), ("%%%é", "held"), (token[:-4], "held")):
        with pytest.raises(InvalidField, match="page_token"):
            read_page(2, bad_token, "notes", state)


def test_a_label_takes_only_so_many_values_and_no_prose():
    label = BoundedLabel(most=2, known=["built_in"])
    values = ["what the user wrote", "a", "b", "c", "a", "built_in", ""]
    assert [label(v) for v in values] == ["other", "a", "b", "other", "a", "built_in", "none"]
