"""Reads requests into domain values, and refuses a bad field by name."""

from collections.abc import Sequence

from trueloom.formats.tools import Api
from trueloom.runtime.errors import InvalidField, LimitExceeded
from trueloom.runtime.fields import checked_id, checked_text
from trueloom.runtime.wire import WireEnum, read_context
from trueloom.tailor.domain.catalogue import AllowList
from trueloom.tailor.domain.fit import FitRequest
from trueloom.tailor.domain.lanes import Lane, trigger_words
from trueloom.tailor.domain.message.parts import LATEST_HISTORY, HistoryMessage
from trueloom.tailor.domain.rules import (
    LONGEST_RULE_BYTES,
    PrayerState,
    Rule,
    RuleChange,
    RuleStatus,
)
from trueloom.tailor.domain.search.toolbox import StoredExample
from trueloom.tailor.v1 import catalogue_pb2, lanes_pb2, rules_pb2, turn_pb2

RULE_STATUSES = WireEnum(RuleStatus, rules_pb2.RuleStatus)
TOOL_FORMATS = WireEnum(Api, turn_pb2.ToolFormat)
PRAYER_STATES = WireEnum(PrayerState, rules_pb2.PrayerState)

_LONGEST_MESSAGE_BYTES = 1024 * 1024
_MOST_IMPORTED = 100_000
_MOST_IN_A_LANE = 256


def read_turn(request: turn_pb2.FitTurnRequest, most_tools: int) -> FitRequest:
    if (size := len(request.user_message.encode())) > _LONGEST_MESSAGE_BYTES:
        raise LimitExceeded("user_message", size, _LONGEST_MESSAGE_BYTES)
    if request.max_tools < 0:
        raise InvalidField("max_tools", "must not be negative")
    _at_most("max_tools", request.max_tools, most_tools, "tools")
    _at_most("offered_tools", len(request.offered_tools), most_tools, "tools")
    compliance = request.sentinel_compliance if request.HasField("sentinel_compliance") else 1.0
    if not 0 <= compliance <= 1:
        raise InvalidField("sentinel_compliance", "must be between 0 and 1")
    context = read_context(request.context, ids_required=False)
    if request.sticky and not context.conversation_id:
        raise InvalidField("context.conversation_id", "is required when sticky is set")
    allowed = request.allow_list
    return FitRequest(
        context,
        request.user_message,
        history=[
            HistoryMessage(earlier.text, from_user=earlier.author != turn_pb2.AUTHOR_ASSISTANT)
            for earlier in request.history[-LATEST_HISTORY:]
        ],
        offered_tools=frozenset(request.offered_tools),
        allow_list=AllowList(allowed.tools, allowed.servers)
        if request.HasField("allow_list")
        else None,
        max_tools=request.max_tools if request.HasField("max_tools") else None,
        abstain=not request.no_abstain,
        sticky=request.sticky,
        sentinel=not request.omit_sentinel,
        sentinel_compliance=compliance,
    )


def read_examples(messages: Sequence[catalogue_pb2.Example]) -> list[StoredExample]:
    _at_most("examples", len(messages), _MOST_IMPORTED, "examples")
    return [
        StoredExample(
            checked_text(f"examples[{row}].message", example.message, _LONGEST_MESSAGE_BYTES),
            tuple(example.tools),
        )
        for row, example in enumerate(messages)
    ]


def read_rules(messages: Sequence[rules_pb2.Rule]) -> list[Rule]:
    _at_most("rules", len(messages), _MOST_IMPORTED, "rules")
    found: dict[str, Rule] = {}
    for row, message in enumerate(messages):
        rule = Rule(
            checked_id(f"rules[{row}].id", message.id),
            checked_text(f"rules[{row}].text", message.text, LONGEST_RULE_BYTES),
            RULE_STATUSES.read(message.status, f"rules[{row}].status") or RuleStatus.ACTIVE,
            message.pinned,
        )
        if found.setdefault(rule.id, rule) != rule:
            raise InvalidField(f"rules[{row}].id", f"{rule.id!r} is given twice, differently")
    return list(found.values())


def read_rule_change(request: rules_pb2.UpdateRuleRequest) -> RuleChange:
    return RuleChange(
        checked_text("text", request.text, LONGEST_RULE_BYTES)
        if request.HasField("text")
        else None,
        RULE_STATUSES.read(request.status, "status"),
        request.pinned if request.HasField("pinned") else None,
    )


def read_lane(message: lanes_pb2.Lane) -> Lane:
    _at_most("lane.triggers", len(message.triggers), _MOST_IN_A_LANE, "triggers")
    _at_most("lane.tools", len(message.tools), _MOST_IN_A_LANE, "tools")
    if not message.triggers:
        raise InvalidField("lane.triggers", "needs at least one word or phrase")
    if not (message.tools or message.intent):
        raise InvalidField("lane.tools", "a lane needs tools or an intent")
    for place, trigger in enumerate(message.triggers):
        if not trigger_words(checked_id(f"lane.triggers[{place}]", trigger)):
            raise InvalidField(f"lane.triggers[{place}]", "holds no word")
    return Lane(
        checked_id("lane.id", message.id),
        tuple(message.triggers),
        tuple(checked_id(f"lane.tools[{place}]", t) for place, t in enumerate(message.tools)),
        checked_id("lane.intent", message.intent, required=False),
    )


def _at_most(field: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise LimitExceeded(field, count, limit, unit)
