"""One briefed turn: the agent's loop behind the gate, and what the turn leaves behind."""

from collections.abc import AsyncIterator
from dataclasses import replace
from functools import partial

from trueloom.client.answering import Answering
from trueloom.client.events import Emit, Event, Skipped
from trueloom.client.loop import Loop
from trueloom.client.messages import Json, Message, lasting
from trueloom.client.services import Services
from trueloom.formats.streams.pieces import Piece
from trueloom.gate.stream.characters import whole_characters
from trueloom.gate.v1.events_pb2 import Start
from trueloom.gate.v1.verdict_pb2 import Verdict
from trueloom.recall.v1.context_pb2 import ComposeContextResponse
from trueloom.retry.v1.retry_pb2 import FlagTurnRequest
from trueloom.runtime.wire import write_tool_call
from trueloom.tailor.v1.turn_pb2 import ReportToolUseRequest
from trueloom.type.v1 import assessment_pb2, context_pb2, ticket_pb2
from trueloom.type.v1.context_pb2 import TurnContext


class AgentTurn:
    def __init__(
        self, services: Services, start: Start, loop: Loop, memory: ComposeContextResponse | None
    ) -> None:
        self._services = services
        self._start = start
        self._loop = loop
        self._memory = memory
        self._answered_as = start.context
        self._answer = ""
        self._shown = range(0)
        """The loop's messages that the user saw just as the model wrote them."""
        self._blocked: set[int] = set()
        """Those of a blocked attempt. A backend may show a history, so their text goes."""

    @property
    def messages(self) -> list[Message]:
        """For later turns: every call, and of the replies only the one that the user ended with."""
        kept = []
        for at, each in enumerate(lasting(self._loop.messages)):
            if each.calls:
                kept.append(replace(each, text="", _echo=None) if at in self._blocked else each)
            elif at in self._shown and each._echo and each._echo.items:
                kept.append(replace(each, text=""))
            elif each._hosted:
                kept.append(Message("assistant", "", _hosted=each._hosted))
        if self._answer:
            has_echo = kept and not kept[-1].calls and kept[-1]._echo
            last = kept.pop() if has_echo else Message("assistant", "")
            kept.append(replace(last, text=self._answer))
        return kept

    @property
    def notes(self) -> Json:
        """What `resume` needs, to flag this turn in another process."""
        context = self._answered_as
        return {
            "conversation_id": context.conversation_id,
            "turn_id": context.turn_id,
            "private": context.private,
            "retry": context.origin == context_pb2.ORIGIN_RETRY,
            "answered_by": self._start.model,
            "task": self._start.task,
            "writes": sorted(self._loop.writes),
        }

    def resume(self, messages: list[Message], notes: Json) -> None:
        self._loop.messages = messages
        self._loop.writes = set(notes.get("writes", ()))
        self._shown = range(len(messages))
        self._answer = messages[-1].text if messages and not messages[-1].calls else ""

    async def answer(self, emit: Emit) -> None:
        answering = self._answering(emit)
        try:
            await answering.answer(self._start, self._loop.attempt(self._start.model, emit))
        finally:
            self._keep(answering)

    async def report_tool_use(self, emit: Emit) -> None:
        if tailor := self._services.tailor:
            calls = [replace(call, arguments="", result="") for call in self._loop.calls]
            request = ReportToolUseRequest(
                context=self._start.context, tool_calls=map(write_tool_call, calls)
            )
            await self._services.ask("report", tailor.ReportToolUse, request, emit)

    async def flag(self, complaint: str, emit: Emit) -> None:
        if not (retry := self._services.retry):
            await emit(Skipped("retry", "this client has no retry service"))
            return
        context = TurnContext()
        context.CopyFrom(self._answered_as)
        context.ClearField("ticket")
        request = FlagTurnRequest(context=context, complaint=whole_characters(complaint))
        if not (flagged := await self._services.ask("retry", retry.FlagTurn, request, emit)):
            return
        if not flagged.decision.HasField("ticket"):
            await emit(Skipped("retry", _why_not(flagged.decision.reason)))
            return
        if self._memory:
            await emit(self._memory)  # The new reply may cite the same sources.
        answering = self._answering(emit)
        try:
            await answering.retry(self._start, flagged.decision.ticket, self._loop.calls)
        finally:
            self._keep(answering)

    def _answering(self, emit: Emit) -> Answering:
        def again(instruction: str, model: str, correction: bool = False) -> AsyncIterator[Piece]:
            return self._loop.attempt(model, emit, instruction, correction=correction)

        async def note_verdict(event: Event) -> None:
            if isinstance(event, Verdict):
                self._loop.writes.update(call.id for call in event.assessment.writes)
                if event.fallback:
                    self._blocked.update(range(self._loop.attempt_began, len(self._loop.messages)))
            await emit(event)

        return Answering(self._services, again, partial(again, correction=True), note_verdict)

    def _keep(self, answering: Answering) -> None:
        if not (speaker := answering.speaker):
            return
        self._answered_as = speaker.start.context
        as_written = speaker is answering.latest and not speaker.verdict.fallback
        self._shown = range(self._loop.attempt_began, len(self._loop.messages) if as_written else 0)
        # The marker goes back in, since a model that sees its replies without one stops writing it.
        shape = assessment_pb2.Shape.Name(speaker.verdict.assessment.shape)
        marker = f"[[SHAPE: {shape.removeprefix('SHAPE_').lower()}]] "
        text = "".join(speaker.said)
        self._answer = marker + text if speaker.verdict.assessment.shape else text


def _why_not(reason: ticket_pb2.RetryReason.ValueType) -> str:
    if reason in (ticket_pb2.RETRY_REASON_NOT_HUMAN, ticket_pb2.RETRY_REASON_ALREADY_RETRIED):
        return "the flag is recorded, but this message has had its one retry"
    return ticket_pb2.RetryReason.Name(reason)
