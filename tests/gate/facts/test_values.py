import pytest

from trueloom.gate import Evidence, ToolCall
from trueloom.gate.turn import Turn


def sources(reply, result="", **context):
    turn = Turn(reply=reply, calls=(ToolCall("get_order", "{}", result),), **context)
    return {value.text: value.source for value in Evidence(turn).facts.values}


@pytest.mark.parametrize(
    ("reply", "result"),
    [
        ("It costs $1,249.50.", '{"total": 1249.5}'),
        ("Cuesta 1.249,50 €.", '{"total": 1249.5}'),
        ("It costs $149.90.", '{"cents": 14990}'),
        ("That is 22.33 on average.", "22.333333"),
        ("About 2.1 million rows.", "2104377"),
        ("The order is #W-5120.", '{"id": "W5120"}'),
        ("It left on 03/09/2026.", '{"at": "2026-09-03"}'),
        ("See https://shop.example/orders/A7731.", '{"id": "A7731"}'),
        ("Commit 4be91c0.", "4be91c07d2a35f68"),
    ],
)
def test_a_value_is_traced_through_any_format_unit_or_rounding(reply, result):
    assert set(sources(reply, result).values()) == {"the result of get_order"}


def test_a_sum_or_a_share_follows_from_the_figures_around_it():
    found = sources("$40.25 and $12.50 make $52.75.", "[40.25, 12.5]")
    assert found["52.75"] == "arithmetic"


def test_a_value_from_the_context_is_named_by_its_place_and_any_other_has_none():
    context = {"system": "Call 555-010-2233.", "history": (("user", "It is ZX81QP."),)}
    assert sources("ZX81QP: call 555-010-2233 about RT7734.", **context) == {
        "ZX81QP": "the history",
        "555-010-2233": "the system prompt",
        "RT7734": None,
    }


def test_code_holds_no_stated_value():
    assert sources("```\nid = 48213\n```") == {}
