"""Runs the steps of a ticket's life, each in a transaction that holds the ticket's row."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime

from trueloom.retry import metrics
from trueloom.retry.domain.ticket import Holder, Ticket, TicketState, TicketTerms
from trueloom.retry.store import tickets
from trueloom.retry.traces import link_to_first_turn
from trueloom.runtime.postgres.database import Database

_SWEEP_BATCH = 200


@dataclass(frozen=True, slots=True)
class TicketClaim:
    most: int
    wait_seconds: float
    metadata: Mapping[str, str]
    skip_private: bool
    can_correct: bool


class Queue:
    def __init__(self, database: Database, terms: TicketTerms) -> None:
        self._database, self._terms = database, terms
        self._news: dict[str, asyncio.Event] = {}
        # A tenant's waiting claims look one at a time, however many the same news wakes.
        self._looking: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        database.listen(tickets.PENDING_CHANNEL, self._wake)

    async def claim(self, tenant: str, claim: TicketClaim) -> list[Ticket]:
        clock = asyncio.get_running_loop().time
        deadline = clock() + claim.wait_seconds
        while True:
            # Taken before the look, so that news which comes during it is not missed.
            news = self._news.setdefault(tenant, asyncio.Event())
            async with self._looking[tenant] if claim.wait_seconds else nullcontext():
                claimed = await self._claim_now(tenant, claim)
            if claimed or clock() >= deadline:
                return claimed
            with suppress(TimeoutError):
                async with asyncio.timeout_at(deadline):
                    await news.wait()

    async def begin(self, tenant: str, ticket_id: str, token: str, request_id: str) -> Ticket:
        ticket = await self._step(
            tenant, ticket_id, lambda t, now: t.begun(token, request_id, now, self._terms)
        )
        link_to_first_turn(ticket.traceparent)
        return ticket

    async def extend(self, tenant: str, ticket_id: str, token: str) -> Ticket:
        return await self._step(
            tenant, ticket_id, lambda t, now: t.extended(token, now, self._terms)
        )

    async def release(self, tenant: str, ticket_id: str, token: str, *, fail: bool) -> Ticket:
        return await self._step(tenant, ticket_id, lambda t, now: t.released(token, now, fail=fail))

    async def get(self, tenant: str, ticket_id: str) -> Ticket:
        # Under the lock too: a caller who is told "failed" acts on it, so it must stay true.
        return await self._step(tenant, ticket_id, Ticket.at)

    async def sweep(self) -> None:
        """Stores what time has done to tickets that nobody asks about."""
        while await self._sweep_batch() == _SWEEP_BATCH:
            pass
        async with self._database.read("measure queue") as sql:
            metrics.show_backlog(await tickets.backlog(sql))
            # A notification can be lost. One look here serves every waiting claim.
            for tenant in await tickets.tenants_with_pending(sql):
                self._wake(tenant)

    async def _sweep_batch(self) -> int:
        async with self._database.transaction("sweep tickets") as sql:
            overdue = await tickets.lock_overdue(sql, _SWEEP_BATCH)
            now = await tickets.clock(sql)
            for tenant, ticket in overdue:
                await tickets.save(sql, tenant, [ticket.at(now)])
        for _, ticket in overdue:
            metrics.count_endings([ticket], [ticket.at(now)])
        return len(overdue)

    async def _step(
        self, tenant: str, ticket_id: str, step: Callable[[Ticket, datetime], Ticket]
    ) -> Ticket:
        async with self._database.transaction("move ticket") as sql:
            before = await tickets.lock(sql, tenant, ticket_id, "ticket_id")
            after = step(before, await tickets.clock(sql))
            if after != before:
                await tickets.save(sql, tenant, [after])
        metrics.count_endings([before], [after])
        return after

    async def _claim_now(self, tenant: str, claim: TicketClaim) -> list[Ticket]:
        async with self._database.transaction("claim tickets") as sql:
            found = await tickets.lock_claimable(
                sql,
                tenant,
                claim.metadata,
                skip_private=claim.skip_private,
                can_correct=claim.can_correct,
                limit=claim.most,
            )
            now = await tickets.clock(sql)
            pending = [ticket for ticket in found if ticket.at(now).state is TicketState.PENDING]
            claimed = [ticket.leased_to(Holder.CLAIM, now, self._terms) for ticket in pending]
            await tickets.save(sql, tenant, claimed)
        return claimed

    def _wake(self, tenant: str) -> None:
        if news := self._news.pop(tenant, None):
            news.set()
