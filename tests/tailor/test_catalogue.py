import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.calls import refused
from tests.tailor.desk import TOOLS, WEATHER, names
from trueloom.formats.tools import Tool
from trueloom.tailor.domain.catalogue import CatalogueTool, with_aliases

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
TWINS = [{"name": "read_file", "description": "Read a file.", "server": s} for s in ("a", "b")]


def aliases(desk, **fields):
    return [entry.alias for entry in desk.ListTools(**fields).tools]


def test_every_providers_form_is_read(empty_desk):
    empty_desk.stock(
        [
            {"type": "function", "function": {"name": "nested", "parameters": SCHEMA}},
            {"type": "function", "name": "flat", "parameters": SCHEMA},
            {"name": "anthropic", "input_schema": SCHEMA},
            {"jsonrpc": "2.0", "result": {"tools": [{"name": "mcp", "inputSchema": SCHEMA}]}},
        ]
    )
    schemas = {e.alias: json.loads(e.tool.input_schema) for e in empty_desk.ListTools().tools}
    assert schemas == dict.fromkeys(["nested", "flat", "anthropic", "mcp"], SCHEMA)


def test_tools_are_found_by_name_alone_by_schema_alone_and_in_chinese(desk):
    ticker = {"properties": {"ticker": {"description": "Stock symbol whose dividends to list"}}}
    desk.stock(
        [
            {"name": "mergePullRequest", "description": None},
            {"name": "q7", "inputSchema": ticker},
            {"name": "查票", "description": "查询火车票的余票和车次"},
        ]
    )
    assert names(desk.fit("Please merge my pull request"))[0] == "mergePullRequest"
    assert names(desk.fit("What dividends did that stock pay?"))[0] == "q7"
    assert names(desk.fit("明天去上海的火车票还有吗"))[0] == "查票"


def test_a_shared_name_gets_two_aliases_and_allows_neither(empty_desk):
    def allowed(**allow_list):
        return [t.tool.name for t in empty_desk.fit("Read a file", allow_list=allow_list).tools]

    empty_desk.stock(TWINS)
    assert aliases(empty_desk) == ["a__read_file", "b__read_file"]
    assert allowed(tools=["read_file"]) == []
    assert allowed(tools=["b/read_file"]) == allowed(servers=["b"]) == ["b__read_file"]


def test_an_alias_stays_when_a_namesake_arrives(empty_desk):
    empty_desk.stock(TWINS[:1])
    empty_desk.stock(TWINS)
    assert aliases(empty_desk, server="a") == ["read_file"]


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "a", "a_", "服"]), st.text("a_ /搜1", min_size=1, max_size=70)
        ),
        unique=True,
    )
)
def test_aliases_are_unique_and_valid_at_every_provider(keys):
    tools = [CatalogueTool(Tool(name), server) for server, name in keys]
    made = [entry.alias for entry in with_aliases(tools, {("z", "a"): "a"})]
    assert len({"a", *made}) == len(keys) + 1
    assert all(re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_-]{0,63}", alias) for alias in made)


def test_replacing_a_server_touches_only_its_tools_on_every_replica(empty_desk, replica):
    empty_desk.stock(TOOLS[:3], server="office")
    empty_desk.stock(TWINS)
    assert "get_weather" in names(replica.fit(WEATHER))
    changed = {**TOOLS[1], "description": "Send mail."}
    counts = empty_desk.stock([changed, *TOOLS[2:4]], server="office", replace=True)
    assert (counts.created, counts.updated, counts.unchanged, counts.deleted) == (1, 1, 1, 1)
    assert len(aliases(empty_desk)) == 5
    assert "get_weather" not in names(replica.fit(WEATHER, no_abstain=True))


@pytest.mark.parametrize(
    ("definition", "cause"),
    [
        ("{", "not JSON"),
        ('{"description": "No name."}', "name"),
        ('{"name": "x", "description": "\\u0000"}', "NUL"),
        ('{"name": "\\ud800"}', "surrogate"),
        ('{"tools": [{"name": "x"}, {"name": "y", "inputSchema": 3}]}', "tool 2 of 2"),
        ('{"name": "new", "description": "Another."}', "twice"),
    ],
)
def test_a_bad_import_names_its_row_and_changes_nothing(empty_desk, definition, cause):
    empty_desk.stock(TOOLS[:1], server="s")
    with refused("INVALID_FIELD", field="definitions[1]", match=cause):
        empty_desk.ImportTools(
            definitions=['{"name": "new"}', definition], server="s", replace=True
        )
    assert aliases(empty_desk) == ["get_weather"]


def test_a_catalogue_past_its_limit_is_refused(empty_desk):
    with refused("LIMIT_EXCEEDED", field="definitions"):
        empty_desk.stock([{"name": f"t{number}"} for number in range(10_001)])


def test_tools_are_listed_in_pages(desk):
    first = desk.ListTools(page_size=4)
    rest = aliases(desk, page_token=first.next_page_token)
    assert [entry.alias for entry in first.tools] + rest == sorted(t["name"] for t in TOOLS)


def test_examples_teach_a_tool_and_go_when_it_goes(desk, everything_stored):
    message = "What became of the zorblat?"
    assert "lookup_order" not in names(desk.fit(message))
    examples = [{"message": m, "tools": ["lookup_order"]} for m in ("zorblat?", "Any zorblat news")]
    assert desk.ImportExamples(examples=examples).created == 2
    examples[1]["message"] = "Any\u00a0zorblat news"
    assert desk.ImportExamples(examples=examples).unchanged == 2
    assert names(desk.fit(message))[0] == "lookup_order"
    desk.DeleteTool(alias="lookup_order")
    assert "any zorblat" not in everything_stored()
    with refused("NOT_FOUND"):
        desk.DeleteTool(alias="lookup_order")


def test_a_no_tool_example_teaches_abstention(desk):
    message = "Write a poem about the weather"
    assert desk.fit(message).tools
    desk.ImportExamples(examples=[{"message": message}])
    assert not desk.fit(message).tools
    assert desk.fit(WEATHER).tools


def test_an_example_of_an_unknown_tool_names_its_row_and_changes_nothing(desk, everything_stored):
    examples = [{"message": "Zorblat", "tools": ["get_weather"]}, {"message": "x", "tools": ["no"]}]
    with refused("INVALID_FIELD", field="examples[1].tools", match="'no'"):
        desk.ImportExamples(examples=examples)
    assert "zorblat" not in everything_stored()


def test_a_tool_that_cannot_be_stored_is_named_by_its_place_in_a_list(empty_desk):
    with refused("INVALID_FIELD", field="definitions[0].tools[1]"):
        empty_desk.stock([{"tools": [{"name": "a"}, {"name": "b", "description": "\0"}]}])
