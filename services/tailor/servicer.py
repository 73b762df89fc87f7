"""Translates tailor's RPCs."""

from dataclasses import asdict, dataclass

from trueloom.runtime.calls import Call
from trueloom.runtime.errors import InvalidField
from trueloom.runtime.fields import checked_id, checked_text
from trueloom.runtime.offloading import read_off_loop
from trueloom.runtime.paging import read_page
from trueloom.runtime.wire import read_context, read_tool_call
from trueloom.tailor import metrics
from trueloom.tailor.domain.rules import LONGEST_PRAYER_BYTES, PrayerState
from trueloom.tailor.operations.catalogue_editing import CatalogueEditor
from trueloom.tailor.operations.erasing import TurnEraser
from trueloom.tailor.operations.fitting import Fitter
from trueloom.tailor.operations.lane_editing import LaneEditor
from trueloom.tailor.operations.learning import Learner
from trueloom.tailor.operations.prayers import Prayers
from trueloom.tailor.operations.rule_editing import RuleEditor
from trueloom.tailor.store.prayers import page_key
from trueloom.tailor.v1 import catalogue_pb2, lanes_pb2, rules_pb2, turn_pb2
from trueloom.tailor.wire.requests import (
    PRAYER_STATES,
    RULE_STATUSES,
    TOOL_FORMATS,
    read_examples,
    read_lane,
    read_rule_change,
    read_rules,
    read_turn,
)
from trueloom.tailor.wire.responses import (
    write_catalogue_tool,
    write_fit,
    write_lane,
    write_prayer,
    write_rule,
)


@dataclass(frozen=True, slots=True)
class TailorServicer:
    fitter: Fitter
    learner: Learner
    eraser: TurnEraser
    catalogue: CatalogueEditor
    rules: RuleEditor
    prayers: Prayers
    lanes: LaneEditor
    max_turn_tools: int

    async def FitTurn(
        self, request: turn_pb2.FitTurnRequest, call: Call
    ) -> turn_pb2.FitTurnResponse:
        api = TOOL_FORMATS.read(request.tool_format, "tool_format")
        fit = await self.fitter.fit(call.tenant, read_turn(request, self.max_turn_tools))
        metrics.count_fit(fit)
        return write_fit(fit, api)

    async def ReportToolUse(
        self, request: turn_pb2.ReportToolUseRequest, call: Call
    ) -> turn_pb2.ReportToolUseResponse:
        calls = await read_off_loop(request, lambda: list(map(read_tool_call, request.tool_calls)))
        learned = await self.learner.report(call.tenant, read_context(request.context), calls)
        metrics.LANES_LEARNED.inc(len(learned.learned_lanes))
        metrics.LANES_DEMOTED.inc(len(learned.demoted_lanes))
        return turn_pb2.ReportToolUseResponse(**asdict(learned))

    async def EraseConversation(
        self, request: turn_pb2.EraseConversationRequest, call: Call
    ) -> turn_pb2.EraseConversationResponse:
        await self.eraser.erase_conversation(
            call.tenant, checked_id("conversation_id", request.conversation_id)
        )
        return turn_pb2.EraseConversationResponse()

    async def EraseActor(
        self, request: turn_pb2.EraseActorRequest, call: Call
    ) -> turn_pb2.EraseActorResponse:
        erased = await self.eraser.erase_actor(
            call.tenant, checked_id("actor_id", request.actor_id)
        )
        return turn_pb2.EraseActorResponse(**asdict(erased))

    async def ImportTools(
        self, request: catalogue_pb2.ImportToolsRequest, call: Call
    ) -> catalogue_pb2.ImportToolsResponse:
        server = checked_id("server", request.server, required=request.replace)
        counts = await self.catalogue.import_tools(
            call.tenant, request.definitions, server, replace=request.replace
        )
        return catalogue_pb2.ImportToolsResponse(**asdict(counts))

    async def ListTools(
        self, request: catalogue_pb2.ListToolsRequest, call: Call
    ) -> catalogue_pb2.ListToolsResponse:
        server = request.server if request.HasField("server") else None
        page = read_page(request.page_size, request.page_token, "tools", server)
        found = await self.catalogue.list_tools(call.tenant, server, page)
        tools, token = page.cut(found, lambda entry: entry.alias)
        return catalogue_pb2.ListToolsResponse(
            tools=map(write_catalogue_tool, tools), next_page_token=token
        )

    async def DeleteTool(
        self, request: catalogue_pb2.DeleteToolRequest, call: Call
    ) -> catalogue_pb2.DeleteToolResponse:
        await self.catalogue.delete_tool(call.tenant, checked_id("alias", request.alias))
        return catalogue_pb2.DeleteToolResponse()

    async def ImportExamples(
        self, request: catalogue_pb2.ImportExamplesRequest, call: Call
    ) -> catalogue_pb2.ImportExamplesResponse:
        examples = await read_off_loop(request, lambda: read_examples(request.examples))
        counts = await self.catalogue.import_examples(call.tenant, examples)
        return catalogue_pb2.ImportExamplesResponse(
            created=counts.created, updated=counts.updated, unchanged=counts.unchanged
        )

    async def ImportRules(
        self, request: rules_pb2.ImportRulesRequest, call: Call
    ) -> rules_pb2.ImportRulesResponse:
        rules = await read_off_loop(request, lambda: read_rules(request.rules))
        counts = await self.rules.import_rules(call.tenant, rules)
        return rules_pb2.ImportRulesResponse(
            created=counts.created, updated=counts.updated, unchanged=counts.unchanged
        )

    async def UpdateRule(
        self, request: rules_pb2.UpdateRuleRequest, call: Call
    ) -> rules_pb2.UpdateRuleResponse:
        expected = request.expected_version if request.HasField("expected_version") else None
        rule = await self.rules.update_rule(
            call.tenant, checked_id("id", request.id), read_rule_change(request), expected
        )
        return rules_pb2.UpdateRuleResponse(rule=write_rule(rule))

    async def ListRules(
        self, request: rules_pb2.ListRulesRequest, call: Call
    ) -> rules_pb2.ListRulesResponse:
        status = RULE_STATUSES.read(request.status, "status")
        page = read_page(request.page_size, request.page_token, "rules", status)
        found = await self.rules.list_rules(call.tenant, status, page)
        rules, token = page.cut(found, lambda rule: rule.id)
        return rules_pb2.ListRulesResponse(rules=map(write_rule, rules), next_page_token=token)

    async def ListRuleRevisions(
        self, request: rules_pb2.ListRuleRevisionsRequest, call: Call
    ) -> rules_pb2.ListRuleRevisionsResponse:
        rule_id = checked_id("id", request.id)
        page = read_page(request.page_size, request.page_token, "rule revisions", rule_id)
        found = await self.rules.list_revisions(call.tenant, rule_id, page)
        rules, token = page.cut(found, lambda rule: rule.version)
        return rules_pb2.ListRuleRevisionsResponse(
            revisions=map(write_rule, rules), next_page_token=token
        )

    async def CreatePrayer(
        self, request: rules_pb2.CreatePrayerRequest, call: Call
    ) -> rules_pb2.CreatePrayerResponse:
        context, rule_id = read_context(request.context), checked_id("rule_id", request.rule_id)
        reason = checked_text("reason", request.reason, LONGEST_PRAYER_BYTES, required=False)
        prayer = await self.prayers.create(call.tenant, context, rule_id, reason)
        return rules_pb2.CreatePrayerResponse(prayer=write_prayer(prayer))

    async def DecidePrayer(
        self, request: rules_pb2.DecidePrayerRequest, call: Call
    ) -> rules_pb2.DecidePrayerResponse:
        state = PRAYER_STATES.read(request.state, "state")
        if state is None or state is PrayerState.PENDING:
            raise InvalidField("state", "must be GRANTED or DENIED")
        ruling = checked_text("ruling", request.ruling, LONGEST_PRAYER_BYTES, required=False)
        prayer = await self.prayers.decide(call.tenant, checked_id("id", request.id), state, ruling)
        return rules_pb2.DecidePrayerResponse(prayer=write_prayer(prayer))

    async def ListPrayers(
        self, request: rules_pb2.ListPrayersRequest, call: Call
    ) -> rules_pb2.ListPrayersResponse:
        conversation, state = request.conversation_id, PRAYER_STATES.read(request.state, "state")
        page = read_page(request.page_size, request.page_token, "prayers", conversation, state)
        found = await self.prayers.page(call.tenant, conversation, state, page)
        prayers, token = page.cut(found, page_key)
        return rules_pb2.ListPrayersResponse(
            prayers=map(write_prayer, prayers), next_page_token=token
        )

    async def CreateLane(
        self, request: lanes_pb2.CreateLaneRequest, call: Call
    ) -> lanes_pb2.CreateLaneResponse:
        lane = read_lane(request.lane)
        await self.lanes.create(call.tenant, lane)
        return lanes_pb2.CreateLaneResponse(lane=write_lane(lane))

    async def UpdateLane(
        self, request: lanes_pb2.UpdateLaneRequest, call: Call
    ) -> lanes_pb2.UpdateLaneResponse:
        lane = read_lane(request.lane)
        await self.lanes.update(call.tenant, lane)
        return lanes_pb2.UpdateLaneResponse(lane=write_lane(lane))

    async def ListLanes(
        self, request: lanes_pb2.ListLanesRequest, call: Call
    ) -> lanes_pb2.ListLanesResponse:
        page = read_page(request.page_size, request.page_token, "lanes")
        lanes, token = page.cut(await self.lanes.page(call.tenant, page), lambda lane: lane.id)
        return lanes_pb2.ListLanesResponse(lanes=map(write_lane, lanes), next_page_token=token)

    async def DeleteLane(
        self, request: lanes_pb2.DeleteLaneRequest, call: Call
    ) -> lanes_pb2.DeleteLaneResponse:
        await self.lanes.delete(call.tenant, checked_id("id", request.id))
        return lanes_pb2.DeleteLaneResponse()
