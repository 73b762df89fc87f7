"""One gated request: the provider's reply goes through the gate, and may give way to another."""

from collections.abc import AsyncIterator
from contextlib import suppress

import httpx
import structlog

from trueloom.client.attempt import Attempt
from trueloom.client.events import Event
from trueloom.client.leases import LeaseLost
from trueloom.client.services import Services
from trueloom.gate.v1.verdict_pb2 import Verdict
from trueloom.proxy import metrics
from trueloom.proxy.apis import FORMATS
from trueloom.proxy.apis.requests import ModelRequest
from trueloom.proxy.backends import note_skipped
from trueloom.proxy.caller import Rejected
from trueloom.proxy.metrics import Delivery
from trueloom.proxy.outputs import Events, StreamedOutput, WholeOutput
from trueloom.proxy.reply.draft import MISREAD, GateInput, ReplyDraft
from trueloom.proxy.reply.splicing import Answer
from trueloom.proxy.retries import Retry, RetryFailed
from trueloom.proxy.turns import ProxiedTurn
from trueloom.proxy.upstreams import Forwarding
from trueloom.type.v1.assessment_pb2 import MODE_SHADOW

log = structlog.get_logger()


class GatedExchange:
    def __init__(
        self,
        services: Services,
        forwarding: Forwarding,
        request: ModelRequest,
        turn: ProxiedTurn,
        output: StreamedOutput | WholeOutput,
    ) -> None:
        self._services, self._forwarding = services, forwarding
        self._request, self._turn, self._output = request, turn, output
        self._first = self._new_draft(held=turn.start.mode != MODE_SHADOW)

    async def run(self, events: Events) -> Delivery:
        first = self._first
        attempt = Attempt(self._services, self._turn.start, self._hear, self._turn.calls)
        await attempt.run(self._read(events))
        if attempt.tape.error:
            raise attempt.tape.error
        verdict = attempt.verdict
        if verdict.retry.HasField("ticket"):
            answer, got = await self._retried(attempt)
        elif verdict.fallback or first.stripped:
            answer, got = _fit_to_show(first, verdict)
        else:
            await self._output.send_unchanged(first)
            return Delivery.ORIGINAL if first.ended else Delivery.BROKEN
        await self._output.send_changed(first, answer)
        return got if first.ended else Delivery.BROKEN

    async def _read(self, events: Events) -> AsyncIterator[GateInput]:
        first = self._first
        with suppress(httpx.HTTPError):  # The draft then has no ending, and the caller is told.
            async for data, name in events:
                # Even an event with nothing to judge tells the gate that the stream is alive.
                for piece in list(first.read(data, name)) or [""]:
                    yield piece
                await self._output.send_ready(first.backlog)
        for piece in first.end():
            yield piece

    async def _hear(self, event: Event) -> None:
        if isinstance(event, str):
            self._first.backlog.release(event)
            await self._output.send_ready(self._first.backlog)
        else:
            await note_skipped(event)

    async def _retried(self, attempt: Attempt) -> tuple[Answer, Delivery]:
        first, second, ticket = self._first, self._new_draft(), attempt.verdict.retry.ticket
        # A caller that chains on the first response's id could not answer the second's calls.
        chained = first.backlog.begun and bool(self._request.kept_history)
        text_only = ticket.correction or self._turn.calls_unseen or chained
        retry = Retry(self._services, self._forwarding, self._turn, second, text_only)
        try:
            verdict = await retry.answer(ticket, self._request, first.written, attempt.calls)
        except (RetryFailed, LeaseLost, Rejected, *MISREAD) as error:
            cause = str(error) if isinstance(error, RetryFailed) else type(error).__name__
            log.warning("retry failed", ticket_id=ticket.id, cause=cause)
            metrics.SKIPPED.labels("retry").inc()
            original, got = _fit_to_show(first, attempt.verdict)
            return original.charged_for(second.answer()), got
        better, got = _fit_to_show(second, verdict)
        if got is Delivery.ORIGINAL:
            got = Delivery.CORRECTION if ticket.correction else Delivery.RETRY
        answer = first.answer().giving_way_to(
            better.without_calls() if text_only else better,
            verdict.reply,
            begun=first.backlog.begun,
            binds_thoughts=first.reply.binds_thoughts,
        )
        return answer, got

    def _new_draft(self, *, held: bool = True) -> ReplyDraft:
        return ReplyDraft(
            FORMATS[self._request.api], marked=not self._turn.start.unmarked, held=held
        )


def _fit_to_show(draft: ReplyDraft, verdict: Verdict) -> tuple[Answer, Delivery]:
    if not verdict.fallback:
        return draft.answer(), Delivery.ORIGINAL
    return draft.answer().with_fallback(draft.backlog.released, verdict.fallback), Delivery.FALLBACK
