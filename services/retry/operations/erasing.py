"""Runs the two erasures. Each returns how many turns it deleted and tickets it cancelled."""

from dataclasses import dataclass

from trueloom.retry import metrics
from trueloom.retry.store import erasure
from trueloom.runtime.postgres.database import Database

_SECONDS = 600
_CONVERSATIONS_AT_ONCE = 200


@dataclass(frozen=True, slots=True)
class LedgerEraser:
    database: Database

    async def erase_conversation(self, tenant: str, conversation_id: str) -> erasure.Counts:
        async with self.database.transaction("erase", timeout=_SECONDS) as sql:
            turns, tickets = await erasure.erase_conversation(sql, tenant, conversation_id)
        metrics.count_cancelled(tickets)
        return turns, tickets

    async def erase_actor(self, tenant: str, actor_id: str) -> erasure.Counts:
        """The tombstone commits first, so that nothing is added behind the deletions."""
        async with self.database.statement("mark actor erased", timeout=_SECONDS) as sql:
            await erasure.mark_actor(sql, tenant, actor_id)
        async with self.database.read("find actor", timeout=_SECONDS) as sql:
            conversations = await erasure.conversations_of(sql, tenant, actor_id)
        all_turns = all_tickets = 0
        for start in range(0, len(conversations), _CONVERSATIONS_AT_ONCE):
            some = conversations[start : start + _CONVERSATIONS_AT_ONCE]
            async with self.database.transaction("erase actor", timeout=_SECONDS) as sql:
                turns, tickets = await erasure.erase_actor_from(sql, tenant, actor_id, some)
            metrics.count_cancelled(tickets)
            all_turns, all_tickets = all_turns + turns, all_tickets + tickets
        return all_turns, all_tickets
