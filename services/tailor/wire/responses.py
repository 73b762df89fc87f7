"""Writes domain values as messages."""

import json
from dataclasses import replace

from trueloom.formats.tools import Api, write_definition
from trueloom.runtime.wire import WireEnum, write_time, write_tool
from trueloom.tailor.domain.catalogue import CatalogueTool
from trueloom.tailor.domain.fit import Fit, RoutedTool, Skip
from trueloom.tailor.domain.lanes import Lane, LaneKind
from trueloom.tailor.domain.routing import Tier
from trueloom.tailor.domain.rules import Prayer, Rule
from trueloom.tailor.v1 import catalogue_pb2, lanes_pb2, rules_pb2, turn_pb2
from trueloom.tailor.wire.requests import PRAYER_STATES, RULE_STATUSES

_TIERS = WireEnum(Tier, turn_pb2.Tier)
_SKIPS = WireEnum(Skip, turn_pb2.Skip)
_LANE_KINDS = WireEnum(LaneKind, lanes_pb2.LaneKind)


def write_fit(fit: Fit, api: Api | None) -> turn_pb2.FitTurnResponse:
    sermon = [
        turn_pb2.SermonRule(
            rule=write_rule(chosen.rule),
            reason=f"search scored it {chosen.relevance:.2f}",
            prayers=[write_prayer(p) for p in fit.granted if p.rule_id == chosen.rule.id],
        )
        for chosen in fit.sermon
    ]
    return turn_pb2.FitTurnResponse(
        tools=[_write_routed(tool, api) for tool in fit.tools],
        sermon=sermon,
        stable_prompt=fit.stable_prompt,
        turn_prompt=fit.turn_prompt,
        tier=_TIERS.write(fit.tier),
        intent=fit.intent,
        skipped=[_SKIPS.write(skip) for skip in fit.skipped],
    )


def write_catalogue_tool(entry: CatalogueTool) -> catalogue_pb2.CatalogueTool:
    tool = write_tool(entry.tool)
    return catalogue_pb2.CatalogueTool(tool=tool, server=entry.server, alias=entry.alias)


def write_rule(rule: Rule) -> rules_pb2.Rule:
    return rules_pb2.Rule(
        id=rule.id,
        text=rule.text,
        status=RULE_STATUSES.write(rule.status),
        pinned=rule.pinned,
        version=rule.version,
        update_time=write_time(rule.updated_at),
    )


def write_prayer(prayer: Prayer) -> rules_pb2.Prayer:
    return rules_pb2.Prayer(
        id=prayer.id,
        conversation_id=prayer.conversation_id,
        turn_id=prayer.turn_id,
        actor_id=prayer.actor_id,
        rule_id=prayer.rule_id,
        reason=prayer.reason,
        state=PRAYER_STATES.write(prayer.state),
        ruling=prayer.ruling,
        create_time=write_time(prayer.created_at),
        decide_time=write_time(prayer.decided_at),
    )


def write_lane(lane: Lane) -> lanes_pb2.Lane:
    return lanes_pb2.Lane(
        id=lane.id,
        triggers=lane.triggers,
        tools=lane.tools,
        intent=lane.intent,
        kind=_LANE_KINDS.write(lane.kind),
        demoted=lane.demoted,
    )


def _write_routed(routed: RoutedTool, api: Api | None) -> turn_pb2.RoutedTool:
    entry = routed.entry
    tool = replace(entry.tool, name=entry.alias)
    return turn_pb2.RoutedTool(
        tool=write_tool(tool),
        definition=json.dumps(write_definition(tool, api), ensure_ascii=False) if api else "",
        name=entry.tool.name,
        server=entry.server,
        rank=routed.rank,
        tier=_TIERS.write(routed.tier),
        reason=routed.reason,
    )
