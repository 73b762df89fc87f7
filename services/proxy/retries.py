"""Gets the second answer. It is read and judged whole, so that a failure leaves no half of it."""

import asyncio
import hashlib
import json
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from google.protobuf.timestamp_pb2 import Timestamp

from trueloom.client.answering import start_of_retry
from trueloom.client.attempt import Attempt
from trueloom.client.events import Event
from trueloom.client.leases import Lease
from trueloom.client.services import Services
from trueloom.formats.tools import ToolCall
from trueloom.gate.stream.start import IN_A_CORRECTION
from trueloom.gate.v1.events_pb2 import POLICY_OFF
from trueloom.gate.v1.verdict_pb2 import Verdict
from trueloom.proxy.apis.requests import ModelRequest
from trueloom.proxy.backends import note_skipped
from trueloom.proxy.outputs import events_in
from trueloom.proxy.reply.draft import GateInput, ReplyDraft
from trueloom.proxy.turns import ProxiedTurn
from trueloom.proxy.upstreams import Forwarding
from trueloom.retry.v1 import ledger_pb2
from trueloom.type.v1.context_pb2 import ORIGIN_CONTINUATION
from trueloom.type.v1.ticket_pb2 import Ticket

_FAULTY = (ledger_pb2.FATE_WITHHELD, ledger_pb2.FATE_MENDED, ledger_pb2.FATE_SHOWN)
_LOOKBACK_SECONDS = 3600
_PARROTED = 60
"""So many characters of the nudge in a row are no coincidence."""


class RetryFailed(Exception):
    """The message holds no text of the turn."""


@dataclass(frozen=True, slots=True)
class Retry:
    services: Services
    forwarding: Forwarding
    turn: ProxiedTurn
    draft: ReplyDraft
    text_only: bool

    async def answer(self, ticket: Ticket, rejected: str, made: list[ToolCall]) -> Verdict:
        request = ModelRequest(self.turn.api, json.loads(self.forwarding.body))
        async with Lease(self.services, ticket).begun() as begun:
            request = request.again(rejected, begun.nudge, begun.model)
            pieces = await self._ask(request.without_tools() if self.text_only else request)
            if _parrots(self.draft.written, begun.nudge):
                raise RetryFailed("the answer repeated the nudge")
            start = start_of_retry(self.turn.start, begun, ())
            start.withhold_all = True
            if self.text_only:
                start.policy.update(dict.fromkeys(IN_A_CORRECTION, POLICY_OFF))
            if call := next((each for each in pieces if isinstance(each, ToolCall)), None):
                start.context.turn_id += _mark(self.turn, len(made), call)
            attempt = Attempt(self.services, start, self._hear, made)
            await attempt.run(pieces)
            return attempt.verdict

    async def _ask(self, request: ModelRequest) -> list[GateInput]:
        draft, pieces = self.draft, list[GateInput]()
        async with self.forwarding.again(json.dumps(request.body).encode()).send() as response:
            if response.status_code != 200:
                raise RetryFailed(f"the provider answered {response.status_code}")
            async for data, name in events_in(response, type(draft.reply)):
                pieces += draft.read(data, name)
        pieces += draft.end()
        if draft.broken:
            raise RetryFailed("the provider's response broke off")
        if self.text_only:
            pieces = [piece for piece in pieces if isinstance(piece, str)]
        if not (draft.has_text or (draft.calls_tools and not self.text_only)):
            raise RetryFailed("the answer was empty")
        return pieces

    async def _hear(self, event: Event) -> None:
        if isinstance(event, str):
            self.draft.backlog.release(event)
        await note_skipped(event)


@asynccontextmanager
async def ending_any_chain(services: Services, turn: ProxiedTurn) -> AsyncIterator[Awaitable[None]]:
    """A turn that has had its retry is marked as earning no other, while the model starts."""

    async def look() -> None:
        if await _follows_a_retry(services, turn):
            turn.start.context.origin = ORIGIN_CONTINUATION

    looking = asyncio.create_task(look())
    try:
        yield looking
    finally:
        looking.cancel()
        await asyncio.gather(looking, return_exceptions=True)


async def _follows_a_retry(services: Services, turn: ProxiedTurn) -> bool:
    """Whether a retry made one of the turn's calls. If so, its id ends in that call's mark."""
    if not (turn.calls and services.retry):
        return False
    request = ledger_pb2.ListTurnsRequest(
        conversation_id=turn.start.context.conversation_id,
        fates=_FAULTY,
        start_time=Timestamp(seconds=int(time.time()) - _LOOKBACK_SECONDS),
    )
    faulty: ledger_pb2.ListTurnsResponse | None
    faulty = await services.ask("ledger", services.retry.ListTurns, request, note_skipped)
    if not (faulty and faulty.turns):
        return False
    marks = tuple(_mark(turn, at, call) for at, call in enumerate(turn.calls))
    return any(each.retry_turn_id.endswith(marks) for each in faulty.turns)


def _parrots(answer: str, nudge: str) -> bool:
    """Small models do. Only the opening counts, since the rest quotes the turn itself."""
    opening = nudge.partition("\n")[0]
    return any(opening[at : at + _PARROTED] in answer for at in range(len(opening) - _PARROTED))


def _mark(turn: ProxiedTurn, place: int, call: ToolCall) -> str:
    said = json.dumps([len(turn.start.prior_tool_calls), place, call.name, call.id])
    return "-" + hashlib.sha256(said.encode()).hexdigest()[:12]
