"""Background work: missing vectors, recalibration and expiry."""

from trueloom.runtime.postgres.database import Database
from trueloom.tailor.domain.search.toolbox import StoredExample
from trueloom.tailor.domain.vectors import Vectoriser
from trueloom.tailor.operations.catalogue_editing import IMPORT_SECONDS
from trueloom.tailor.operations.indexes import Indexes
from trueloom.tailor.store import examples, retention, rules, tenants, tools


class Upkeep:
    def __init__(self, database: Database, vectoriser: Vectoriser, indexes: Indexes) -> None:
        self._database, self._vectoriser, self._indexes = database, vectoriser, indexes

    @property
    def _embedder(self) -> str:
        return self._vectoriser.identity

    async def refresh_indexes(self) -> None:
        """Vectors are missing after the embedder was down or was changed."""
        await self._vectoriser.prepare()
        for tenant, index in self._indexes.loaded().items():
            lacking = index.lacks_vectors or index.toolbox.has_bare_examples
            if lacking and await self._vectoriser.answers():
                await self._embed_rules(tenant)
                await self._embed_tools(tenant)
                await self._embed_examples(tenant)
            await self._indexes.recalibrate(tenant)

    async def expire(self, text_days: int, log_days: int) -> None:
        more = True
        while more:
            async with self._database.statement("tailor.expire", timeout=IMPORT_SECONDS) as sql:
                more = await retention.expire_some(sql, text_days, log_days)

    async def _embed_rules(self, tenant: str) -> None:
        async with self._database.read("tailor.load_rules", timeout=IMPORT_SECONDS) as sql:
            bare = [
                r for r, rows in await rules.active(sql, tenant, self._embedder) if rows is None
            ]
        made = await self._vectoriser.of_rules([rule.text for rule in bare])
        if bare and made[0] is not None:
            async with self._database.transaction("tailor.embed", timeout=IMPORT_SECONDS) as sql:
                await tenants.advance(sql, tenant, "rules")
                await rules.save_vectors(sql, tenant, zip(bare, made, strict=True), self._embedder)

    async def _embed_tools(self, tenant: str) -> None:
        async with self._database.read("tailor.load_tools", timeout=IMPORT_SECONDS) as sql:
            bare = [
                t for t, vector in await tools.load(sql, tenant, self._embedder) if vector is None
            ]
        made = await self._vectoriser.of_tools(bare)
        if bare and made[0] is not None:
            async with self._database.transaction("tailor.embed", timeout=IMPORT_SECONDS) as sql:
                await tenants.advance(sql, tenant, "tools")
                current = set(await tools.definitions(sql, tenant))
                unchanged = [row for row in zip(bare, made, strict=True) if row[0] in current]
                await tools.save(sql, tenant, unchanged, self._embedder)

    async def _embed_examples(self, tenant: str) -> None:
        async with self._database.read("tailor.load_examples", timeout=IMPORT_SECONDS) as sql:
            bare = await examples.without_vectors(sql, tenant, self._embedder)
        made = await self._vectoriser.of_messages(bare)
        if bare and made[0] is not None:
            embedded = [
                StoredExample(text, (), vector) for text, vector in zip(bare, made, strict=True)
            ]
            async with self._database.transaction("tailor.embed", timeout=IMPORT_SECONDS) as sql:
                await tenants.advance(sql, tenant, "tools")
                await examples.save_vectors(sql, tenant, embedded, self._embedder)
