"""Background work on the ledger. Any number of replicas may run it at once."""

from trueloom.retry.domain.policy import RetryPolicy
from trueloom.retry.store import experience, policies, retention, stats
from trueloom.runtime.postgres.database import Database

# Small enough that folding one batch does not hold up the calls on the same event loop.
_FOLD_BATCH = 500
_COUNT_BATCH = 10_000


async def fold_lessons(database: Database) -> None:
    folded = _FOLD_BATCH
    while folded == _FOLD_BATCH:
        async with database.transaction("fold lessons") as sql:
            folded = await experience.fold(sql, _FOLD_BATCH)


async def fold_counts(database: Database) -> None:
    folded = _COUNT_BATCH
    while folded == _COUNT_BATCH:
        async with database.transaction("fold counts", timeout=60) as sql:
            folded = await stats.fold(sql, _COUNT_BATCH)


async def apply_retention(database: Database, defaults: RetryPolicy) -> None:
    async with database.read("list tenants") as sql:
        tenants = await retention.tenants(sql)
    for tenant in tenants:
        more = True
        while more:
            async with database.transaction("apply retention", timeout=60) as sql:
                policy = await policies.load(sql, tenant, defaults)
                more = await retention.forget_batch(sql, tenant, policy)
