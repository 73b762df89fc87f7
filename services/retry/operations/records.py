"""Runs the calls that read or curate the ledger and the policy, and decide nothing."""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from trueloom.retry.domain.policy import RetryPolicy, check_overrides
from trueloom.retry.domain.selection import Selection
from trueloom.retry.domain.stats import Bucket, Stats
from trueloom.retry.domain.ticket import Ticket, TicketState
from trueloom.retry.domain.turn import LedgerTurn
from trueloom.retry.store import listing, policies, stats, tickets, turns
from trueloom.runtime.errors import NotFound
from trueloom.runtime.paging import Page
from trueloom.runtime.postgres.database import Database
from trueloom.runtime.postgres.schema import Connection

# These calls may read a whole ledger, and no turn waits for them.
_PATIENCE_SECONDS = 60


@dataclass(frozen=True, slots=True)
class TurnKey:
    conversation_id: str
    turn_id: str
    # Zero stands for the last.
    attempt: int


@dataclass(frozen=True, slots=True)
class Records:
    database: Database
    defaults: RetryPolicy
    # One count at a time, so that a dashboard cannot take the connections that turns need.
    _counting: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def turn(self, tenant: str, key: TurnKey) -> LedgerTurn:
        async with self.database.read("get turn") as sql:
            return await _find(sql, tenant, key)

    async def review(
        self, tenant: str, key: TurnKey, judge: Callable[[LedgerTurn], LedgerTurn]
    ) -> LedgerTurn:
        async with self.database.transaction("review turn") as sql:
            turn = judge(await _find(sql, tenant, key, lock=True))
            await turns.review(sql, tenant, turn)
            return turn

    async def turns(
        self, tenant: str, page: Page, selection: Selection, *, with_activity: bool
    ) -> tuple[Sequence[LedgerTurn], str]:
        async with self.database.snapshot("list turns", timeout=_PATIENCE_SECONDS) as sql:
            return await listing.newest(sql, tenant, page, selection, with_activity=with_activity)

    async def tickets(
        self, tenant: str, page: Page, *, conversation_id: str, state: TicketState | None
    ) -> tuple[Sequence[Ticket], str]:
        async with self.database.snapshot("list tickets", timeout=_PATIENCE_SECONDS) as sql:
            return await tickets.newest(
                sql, tenant, page, conversation_id=conversation_id, state=state
            )

    async def stats(self, tenant: str, selection: Selection, bucket: Bucket | None) -> Stats:
        async with (
            self._counting,
            self.database.snapshot("count stats", timeout=_PATIENCE_SECONDS) as sql,
        ):
            return await stats.count(sql, tenant, selection, bucket)

    async def policy(self, tenant: str) -> RetryPolicy:
        async with self.database.read("get policy") as sql:
            return await policies.load(sql, tenant, self.defaults)

    async def update_policy(
        self, tenant: str, overrides: Mapping[str, Any], cleared: Collection[str]
    ) -> RetryPolicy:
        check_overrides(overrides)
        async with self.database.transaction("update policy") as sql:
            await policies.update(sql, tenant, overrides, cleared)
            return await policies.load(sql, tenant, self.defaults)


async def _find(sql: Connection, tenant: str, key: TurnKey, *, lock: bool = False) -> LedgerTurn:
    ids = (tenant, key.conversation_id, key.turn_id)
    for turn in reversed(await turns.attempts(sql, *ids, with_activity=True, lock=lock)):
        if key.attempt in (0, turn.attempt):
            return turn
    raise NotFound("there is no such turn, or no such attempt at it", field="turn_id")
