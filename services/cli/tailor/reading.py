"""Rows of a user's file as tailor's messages."""

import json
import re
from collections.abc import Mapping

from trueloom.cli.rows import Row
from trueloom.tailor.v1 import catalogue_pb2, rules_pb2, turn_pb2

# What the providers put in a definition, and MCP in a response.
TOOL_FIELDS = frozenset(
    """name description title server type function custom parameters strict inputschema
    input_schema outputschema annotations icons execution _meta cache_control input_examples
    defer_loading tools result jsonrpc id nextcursor next_cursor resulttype ttlms
    cachescope""".split()  # noqa: SIM905
)

_STATUSES = {
    "": rules_pb2.RULE_STATUS_ACTIVE,
    "active": rules_pb2.RULE_STATUS_ACTIVE,
    "draft": rules_pb2.RULE_STATUS_DRAFT,
    "retired": rules_pb2.RULE_STATUS_RETIRED,
}
_AUTHORS = {"user": turn_pb2.AUTHOR_USER, "assistant": turn_pb2.AUTHOR_ASSISTANT}
_UNROUTED_ROLES = ("system", "developer", "tool", "function")


def read_definition(row: Row) -> str:
    value = row.value
    if isinstance(value, Mapping):
        value = {"inputSchema" if k == "inputschema" else k: v for k, v in row.fields.items()}
    return re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False))


def read_rule(row: Row) -> rules_pb2.Rule:
    status = row.text("status").strip().lower()
    if status not in _STATUSES:
        raise row.bad(f'"status" must be draft, active or retired, not {status!r}')
    return rules_pb2.Rule(
        id=row.text("id", required=True),
        text=row.text("text", required=True),
        status=_STATUSES[status],
        pinned=row.flag("pinned"),
    )


def read_example(row: Row) -> catalogue_pb2.Example:
    message = row.text("message", required=True)
    # A misspelt field must not teach that the message needs no tool.
    if not any(key.strip().lower() == "tools" for key in row.value):
        raise row.bad('"tools" is missing; write [] if the message needs none')
    return catalogue_pb2.Example(message=message, tools=row.texts("tools"))


def read_turn(row: Row, max_tools: int, no_abstain: bool) -> turn_pb2.FitTurnRequest:
    if "message" not in row.fields:
        raise row.bad('"message" is missing')
    return turn_pb2.FitTurnRequest(
        user_message=row.text("message"),
        history=_history(row),
        max_tools=max_tools,
        no_abstain=no_abstain,
    )


def _history(row: Row) -> list[turn_pb2.HistoryMessage]:
    """Messages with a role, as providers log them, or bare texts that end with the agent's."""
    given = row.fields.get("history") or []
    items = given if isinstance(given, list) else [given]
    history = []
    for place, item in enumerate(items):
        if isinstance(item, str):
            item = {"role": "assistant" if (len(items) - place) % 2 else "user", "content": item}
        if not isinstance(item, Mapping):
            raise row.bad(f"history[{place}] must be text, or an object with a role and content")
        fields = Row(row.source, row.line, item).fields
        role = str(fields.get("role", fields.get("author", "user"))).strip().lower()
        if role in _UNROUTED_ROLES:
            continue
        if role not in _AUTHORS:
            raise row.bad(f"history[{place}] has the role {role!r}; use user or assistant")
        content = next(
            (fields[key] for key in ("content", "text", "message") if key in fields), None
        )
        if content is None and "tool_calls" not in fields:
            raise row.bad(f'history[{place}] has no "content"')
        if text := _text_of(row, content):
            history.append(turn_pb2.HistoryMessage(author=_AUTHORS[role], text=text))
    return history


def _text_of(row: Row, content: object) -> str:
    blocks = content if isinstance(content, list) else [content]
    objects = (block if isinstance(block, Mapping) else {"text": block} for block in blocks)
    return "\n".join(Row(row.source, row.line, block).text("text") for block in objects).strip()
