"""Plays two weeks of a made-up support agent through a running suite. Only the model is faked."""

import json
import random
import tomllib
import uuid
from collections.abc import Iterator
from datetime import timedelta
from importlib.resources import files
from typing import Any

from trueloom.client import SyncClient
from trueloom.gate.v1.events_pb2 import Start
from trueloom.gate.v1.gate_pb2 import CheckReplyRequest
from trueloom.gate.v1.verdict_pb2 import Verdict
from trueloom.retry.v1.ledger_pb2 import (
    REVIEW_FALSE_ALARM,
    REVIEW_MISSED_FAULT,
    REVIEW_RIGHT,
    ReviewTurnRequest,
)
from trueloom.retry.v1.queue_pb2 import BeginRetryRequest
from trueloom.tailor.v1 import catalogue_pb2, rules_pb2, turn_pb2
from trueloom.type.v1.assessment_pb2 import MODE_GUARDED, MODE_SHADOW
from trueloom.type.v1.context_pb2 import TurnContext
from trueloom.type.v1.tool_pb2 import TOOL_OUTCOME_FAILED, TOOL_OUTCOME_SUCCEEDED, Tool, ToolCall

CONVERSATIONS = 390
_DAYS, _DAYS_IN_SHADOW, _DAYS_REVIEWED = 13, 3, 8


class Shop:
    def __init__(self, loom: SyncClient) -> None:
        self._loom, self._chance = loom, random.Random(3)
        self._script = tomllib.loads(files(__package__).joinpath("shop.toml").read_text("utf-8"))
        self._tools = [Tool(name=n, description=d) for n, d in self._script["tools"].items()]
        self._slips = 0.0
        self._prefix = f"sample-{uuid.uuid4().hex[:4]}"

    def play(self) -> Iterator[tuple[str, timedelta]]:
        """Yields each conversation's id, and how long ago it is meant to have been."""
        for number in range(1, CONVERSATIONS + 1):
            conversation, day = f"{self._prefix}-{number}", _DAYS * number / CONVERSATIONS
            self._converse(conversation, day)
            yield conversation, timedelta(_DAYS - day)

    def fill_tailor(self) -> None:
        """Leaves prayers to decide, and a learned lane. It adds the shop's tools and rules."""
        tailor, script = self._loom.tailor, self._script
        tools = [{"name": name, "description": text} for name, text in script["tools"].items()]
        rules = [rules_pb2.Rule(id=name, text=text) for name, text in script["rules"].items()]
        tailor.ImportTools(catalogue_pb2.ImportToolsRequest(definitions=[json.dumps(tools)]))
        tailor.ImportRules(rules_pb2.ImportRulesRequest(rules=rules))
        for number, prayer in enumerate(script["prayers"], 1):
            context = TurnContext(conversation_id=f"{self._prefix}-{number}", turn_id="1")
            tailor.CreatePrayer(rules_pb2.CreatePrayerRequest(context=context, **prayer))
        for number in range(6):
            context = TurnContext(conversation_id=f"{self._prefix}-{number}", turn_id="2")
            tailor.FitTurn(turn_pb2.FitTurnRequest(context=context, user_message="My chit, please"))
            used = [ToolCall(name="send_invoice")]
            tailor.ReportToolUse(turn_pb2.ReportToolUseRequest(context=context, tool_calls=used))

    def _converse(self, conversation: str, day: float) -> None:
        chance = self._chance
        order = str(chance.randrange(10_000, 100_000))
        request = json.loads(
            json.dumps(chance.choice(self._script["requests"])).replace("ORDER", order)
        )
        model, slips = chance.choice((("small-model", 0.5), ("large-model", 0.25)))
        # Spaced evenly, since chance could hide the trend in so few turns.
        faulty, self._slips = divmod(self._slips + slips * (1 - 0.9 * day / _DAYS), 1)
        start = Start(
            context=TurnContext(conversation_id=conversation, turn_id="1"),
            model=model,
            mode=MODE_SHADOW if day < _DAYS_IN_SHADOW else MODE_GUARDED,
            user_message=request["user"],
            tools=self._tools,
            metadata={"source": "sample"},
        )
        verdict = self._answer(start, order, request["bad" if faulty else "good"])
        if verdict.retry.HasField("ticket"):
            self._retry(start, verdict, order, request)
        if day < _DAYS_REVIEWED and chance.random() < 0.5 and verdict.recorded:
            wrong = REVIEW_MISSED_FAULT if faulty else REVIEW_FALSE_ALARM
            review = REVIEW_RIGHT if bool(faulty) == bool(verdict.assessment.findings) else wrong
            judged = ReviewTurnRequest(conversation_id=conversation, turn_id="1", review=review)
            self._loom.retry.ReviewTurn(judged)

    def _retry(self, start: Start, first: Verdict, order: str, request: dict[str, Any]) -> None:
        ticket = first.retry.ticket
        lease = BeginRetryRequest(
            ticket_id=ticket.id, lease_token=ticket.lease_token, request_id=ticket.id
        )
        self._loom.retry.BeginRetry(lease)
        start.context.MergeFrom(TurnContext(turn_id="1-retry", ticket=ticket))
        start.model = "large-model"
        self._answer(start, order, request["good" if self._chance.random() < 0.8 else "bad"])

    def _answer(self, start: Start, order: str, answer: dict[str, Any]) -> Verdict:
        calls = [
            ToolCall(
                name=name,
                arguments=json.dumps({"order": order}),
                result=result,
                outcome=TOOL_OUTCOME_SUCCEEDED if worked else TOOL_OUTCOME_FAILED,
            )
            for name, result, worked in answer.get("calls", ())
        ]
        request = CheckReplyRequest(start=start, tool_calls=calls, reply=answer["reply"])
        verdict: Verdict = self._loom.gate.CheckReply(request).verdict
        return verdict
