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
from trueloom.proxy.backends import note_skipped
from trueloom.proxy.caller import Caller, Rejected
from trueloom.proxy.metrics import Delivery
from trueloom.proxy.outputs import Output, StreamedOutput, events_in, open_output, relay
from trueloom.proxy.reply.batching import SentenceBatch
from trueloom.proxy.reply.draft import MISREAD, GateInput, ReplyDraft
from trueloom.proxy.reply.splicing import Answer
from trueloom.proxy.retries import Retry, RetryFailed, ending_any_chain
from trueloom.proxy.turns import ProxiedTurn
from trueloom.proxy.upstreams import Forwarding
from trueloom.type.v1.assessment_pb2 import MODE_LIVE, MODE_SHADOW

log = structlog.get_logger()


class GatedExchange:
    def __init__(
        self, caller: Caller, forwarding: Forwarding, services: Services, turn: ProxiedTurn
    ) -> None:
        self._caller, self._forwarding = caller, forwarding
        self._services, self._turn = services, turn
        self._form = FORMATS[turn.api]
        self._first = self._new_draft(held=turn.start.mode != MODE_SHADOW)

    async def run(self) -> None:
        async with (
            ending_any_chain(self._services, self._turn) as looking,
            self._forwarding.send() as response,
        ):
            if response.status_code != 200:
                await relay(self._caller, response)
                return
            await looking
            got = Delivery.UNREAD
            if output := await open_output(self._caller, response, self._turn):
                got = await self._gate(response, output)
        metrics.REPLIES.labels(self._turn.api, got).inc()
        if (
            got is Delivery.BROKEN
            and not self._first.failure
            and isinstance(output, StreamedOutput)
        ):
            # OpenAI's SDK would take a stream that just stops for a whole one.
            raise Rejected(502, "the provider's stream broke off.")

    async def _gate(self, response: httpx.Response, output: Output) -> Delivery:
        async def hear(event: Event) -> None:
            if isinstance(event, str):
                first.backlog.release(event)
                await output.send_ready(first.backlog)
            await note_skipped(event)

        first, got = self._first, Delivery.ORIGINAL
        attempt = Attempt(self._services, self._turn.start, hear, self._turn.calls)
        await attempt.run(self._read(response, output))
        if attempt.tape.error:
            raise attempt.tape.error
        verdict = attempt.verdict
        if verdict.retry.HasField("ticket"):
            answer, got = await self._retried(attempt)
            await output.send_changed(first, answer)
        elif verdict.fallback or first.stripped:
            answer, got = _fit_to_show(first, verdict)
            await output.send_changed(first, answer)
        else:
            await output.send_unchanged(first)
        return Delivery.BROKEN if first.broken else got

    async def _read(self, response: httpx.Response, output: Output) -> AsyncIterator[GateInput]:
        first, start = self._first, self._turn.start
        batch = SentenceBatch(waits=start.unmarked and start.mode != MODE_LIVE)
        with suppress(httpx.HTTPError):  # The draft then has no ending, and the caller is told.
            async for data, name in events_in(response, self._form):
                for piece in batch.add(first.read(data, name)):
                    yield piece
                await output.send_ready(first.backlog)
        for piece in batch.end(first.end()):
            yield piece

    async def _retried(self, attempt: Attempt) -> tuple[Answer, Delivery]:
        first, second, ticket = self._first, self._new_draft(), attempt.verdict.retry.ticket
        # A caller that chains on the first response's id could not answer the second's calls.
        chained = first.backlog.begun and self._turn.chained
        text_only = ticket.correction or self._turn.calls_unseen or chained
        retry = Retry(self._services, self._forwarding, self._turn, second, text_only)
        try:
            verdict = await retry.answer(ticket, first.written, attempt.calls)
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
            binds_thoughts=self._form.binds_thoughts,
        )
        return answer, got

    def _new_draft(self, *, held: bool = True) -> ReplyDraft:
        return ReplyDraft(self._form, marked=not self._turn.start.unmarked, held=held)


def _fit_to_show(draft: ReplyDraft, verdict: Verdict) -> tuple[Answer, Delivery]:
    if not verdict.fallback:
        return draft.answer(), Delivery.ORIGINAL
    return draft.answer().with_fallback(draft.backlog.released, verdict.fallback), Delivery.FALLBACK
