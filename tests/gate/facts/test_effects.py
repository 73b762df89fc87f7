import pytest

from trueloom.formats.tools import Tool, ToolAnnotations
from trueloom.gate.facts import effects
from trueloom.gate.vocabulary.actions import Terms


def ability_of(tool):
    return effects.ability_of(tool, Terms())


@pytest.mark.parametrize(
    ("name", "description", "actions"),
    [
        ("calendar.delete_event", "", {"delete"}),
        ("mcp__mail__sendMessage", "", {"send"}),
        ("order_status", "", {"look"}),
        ("email_search", "", {"look"}),
        ("ci.job_log", "", {"look"}),
        ("warehouse.tables", "", {"look"}),
        ("create_refund", "", {"create", "refund"}),
        ("create_or_update_file", "", {"create", "update"}),
        ("weather", "Returns the forecast for a city.", {"look"}),
        ("unprotect", "Removes the password from a document.", {"delete"}),
        ("anular_pedido", "", {"cancel"}),
        ("chaxun", "查询订单状态", {"look"}),
        ("frobnicate", "", set()),
    ],
)
def test_actions_come_from_the_name_and_then_the_description(name, description, actions):
    assert ability_of(Tool(name, description)).effect.actions == actions


def test_annotations_overrule_the_name():
    dry = Tool("delete_preview", annotations=ToolAnnotations(read_only=True))
    wet = Tool("get_token", annotations=ToolAnnotations(read_only=False))
    assert ability_of(dry).effect.actions == {"look"}
    assert ability_of(wet).effect.writes


def test_the_key_of_a_lookup_is_not_what_it_reads():
    assert ability_of(Tool("find_user_by_email")).things >= {"account"}
    assert "mail" not in ability_of(Tool("find_user_by_email")).things


def test_a_shell_gets_at_the_project():
    assert {"file", "git", "test"} <= ability_of(Tool("run_terminal_cmd")).things


@pytest.mark.parametrize("name", ["lookup_order", "exchange_order_items"])
def test_the_order_in_a_bare_name_is_the_thing_and_not_a_purchase(name):
    assert "book" not in ability_of(Tool(name)).effect.actions
