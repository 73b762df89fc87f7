"""Acts on verdicts until the user has an answer: coaches, retries, or shows the original."""

import uuid
from collections.abc import AsyncIterator, Callable, Sequence

from trueloom.client.attempt import Attempt
from trueloom.client.connections import describe
from trueloom.client.events import Emit, Event, Skipped
from trueloom.client.leases import Lease, LeaseLost
from trueloom.client.services import Services
from trueloom.client.sources import Source, opened
from trueloom.client.starts import as_prior
from trueloom.formats.tools import ToolCall
from trueloom.gate.stream.start import IN_A_CORRECTION
from trueloom.gate.v1.events_pb2 import POLICY_OFF, Start
from trueloom.type.v1 import assessment_pb2, context_pb2
from trueloom.type.v1.ticket_pb2 import Ticket

Again = Callable[[str, str], Source]
"""Given an instruction to add to the conversation and a model's name, asks that model."""

_NO_AGAIN = "there is no `again` with which to ask the model"


class Answering:
    """`correct` is `again` with no tool that may write."""

    def __init__(
        self, services: Services, again: Again | None, correct: Again | None, emit: Emit
    ) -> None:
        self.latest: Attempt | None = None
        self.speaker: Attempt | None = None
        """The attempt whose text the user saw last."""
        self._last_resort: Attempt | None = None
        """The latest attempt with a reply. What it withheld is shown if nothing better comes."""
        self._services = services
        self._again = again
        self._correct = correct
        self._emit = emit

    async def answer(self, start: Start, source: Source) -> None:
        original = await self._coached(start, source, self._again)
        if original.tape.error:
            raise original.tape.error
        decision = original.verdict.retry
        if not (
            decision.HasField("ticket") and await self.retry(start, decision.ticket, original.calls)
        ):
            await self._say_last_resort()

    async def retry(self, start: Start, ticket: Ticket, made: Sequence[ToolCall] = ()) -> bool:
        """False if the user still has no answer."""
        try:
            lease = Lease(self._services, ticket)
            if not (again := self._correct if ticket.correction else self._again):
                await lease.give_up()
                raise LeaseLost(_NO_AGAIN, unanswered=True)
            async with lease.begun() as begun:
                await self._emit(begun)
                start = start_of_retry(start, begun, made)
                retry = await self._coached(start, _asked(again, begun.nudge, start.model), again)
                if retry.failure:
                    raise LeaseLost(retry.failure, unanswered=True)
            if not retry.verdict.reply.strip():
                raise LeaseLost("the retry came back empty", unanswered=True)
        except LeaseLost as lost:
            await self._emit(Skipped("retry", str(lost)))
            return not lost.unanswered
        except Exception as error:
            await self._emit(Skipped("retry", describe(error)))
            return False
        return True

    async def _coached(self, start: Start, source: Source, again: Again | None) -> Attempt:
        """The attempt that was not sent back, or the best there is when coaching fails."""
        attempt = await self._attempt(start, source)
        while attempt.verdict.action == assessment_pb2.ACTION_COACH:
            failure, following = _NO_AGAIN, _start_of_next(attempt.start)
            if start.can_correct and attempt.verdict.assessment.writes:
                again = self._correct
                following.policy.update(dict.fromkeys(IN_A_CORRECTION, POLICY_OFF))
            if again:
                source = _asked(again, attempt.verdict.coaching, start.model)
                better = await self._attempt(following, source, attempt.calls)
                if not (failure := better.failure):
                    attempt = better
                    continue
            await self._emit(Skipped("coach", failure))
            await self._say_last_resort()
            break
        return attempt

    async def _attempt(
        self, start: Start, source: Source, made: Sequence[ToolCall] = ()
    ) -> Attempt:
        async def emit(event: Event) -> None:
            await (self._say(attempt, event) if isinstance(event, str) else self._emit(event))

        self.latest = attempt = Attempt(self._services, start, emit, made)
        await attempt.run(source)
        if attempt.verdict.fallback or (attempt.verdict.reply.strip() and not attempt.failure):
            self._last_resort = attempt
        return attempt

    async def _say_last_resort(self) -> None:
        if attempt := self._last_resort:
            self._last_resort = None
            await self._say(attempt, attempt.withheld)

    async def _say(self, attempt: Attempt, text: str) -> None:
        if text:
            if self.speaker not in (None, attempt):
                await self._emit("\n\n")
            self.speaker = attempt
            attempt.said.append(text)
            await self._emit(text)


async def _asked(again: Again, instruction: str, model: str) -> AsyncIterator[object]:
    """Calls `again` from within the stream, where its failure ends the attempt like any other."""
    async with opened(again(instruction, model)) as chunks:
        async for chunk in chunks:
            yield chunk


def _start_of_next(attempt: Start) -> Start:
    start = Start()
    start.CopyFrom(attempt)
    start.attempt = max(start.attempt, 1) + 1
    return start


def start_of_retry(original: Start, ticket: Ticket, made: Sequence[ToolCall]) -> Start:
    start = Start()
    start.CopyFrom(original)
    start.model = ticket.model or start.model
    start.prior_tool_calls.extend(map(as_prior, made))
    start.context.CopyFrom(
        context_pb2.TurnContext(
            conversation_id=ticket.conversation_id,
            turn_id=uuid.uuid4().hex,
            actor_id=ticket.actor_id,
            origin=context_pb2.ORIGIN_RETRY,
            private=ticket.private or original.context.private,
            ticket=ticket,
        )
    )
    return start
