"""Changes to the catalogue and its examples. Each is one transaction, so it is all or nothing.

Embedding is slow, so it is done before the transaction, for what looked new then. Whatever turns
out to lack a vector is stored without one, and `upkeep` supplies it.
"""

import asyncio
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from trueloom.runtime.errors import InvalidField, LimitExceeded, NotFound
from trueloom.runtime.paging import Page
from trueloom.runtime.postgres.database import Database
from trueloom.runtime.postgres.schema import Connection
from trueloom.tailor.domain.catalogue import Catalogue, CatalogueTool, ToolKey, with_aliases
from trueloom.tailor.domain.definitions import read_definitions
from trueloom.tailor.domain.message.parts import gist
from trueloom.tailor.domain.search.toolbox import StoredExample
from trueloom.tailor.domain.vectors import Vectoriser
from trueloom.tailor.store import examples, tenants, tools

IMPORT_SECONDS = 120


@dataclass(frozen=True, slots=True)
class ImportCounts:
    created: int
    updated: int
    unchanged: int
    deleted: int = 0


class CatalogueEditor:
    def __init__(self, database: Database, vectoriser: Vectoriser, most_tools: int) -> None:
        self._database, self._vectoriser, self._most_tools = database, vectoriser, most_tools

    async def import_tools(
        self, tenant: str, definitions: Sequence[str], server: str, *, replace: bool
    ) -> ImportCounts:
        given = await asyncio.to_thread(read_definitions, definitions, server, replace=replace)
        replaced = server if replace else None
        async with self._database.read("tailor.read_tools", timeout=IMPORT_SECONDS) as sql:
            fresh, _ = self._difference(await _stored(sql, tenant), given, replaced)
        made = await self._vectoriser.of_tools(fresh)
        vectors = {entry.key: vector for entry, vector in zip(fresh, made, strict=True)}

        async with self._database.transaction("tailor.import_tools", timeout=IMPORT_SECONDS) as sql:
            await tenants.lock(sql, tenant)
            stored = await _stored(sql, tenant)
            changed, dropped = self._difference(stored, given, replaced)
            aliased = with_aliases(changed, {key: entry.alias for key, entry in stored.items()})
            rows = [(entry, vectors.get(entry.key)) for entry in aliased]
            await tools.save(sql, tenant, rows, self._vectoriser.identity)
            if dropped:
                await tools.delete(sql, tenant, dropped)
            if changed or dropped:
                await tenants.advance(sql, tenant, "tools")
        updated = sum(entry.key in stored for entry in changed)
        return ImportCounts(
            len(changed) - updated, updated, len(given) - len(changed), len(dropped)
        )

    async def list_tools(self, tenant: str, server: str | None, page: Page) -> list[CatalogueTool]:
        async with self._database.read("tailor.list_tools") as sql:
            return await tools.page(sql, tenant, server, page)

    async def delete_tool(self, tenant: str, alias: str) -> None:
        async with self._database.transaction("tailor.delete_tool", timeout=IMPORT_SECONDS) as sql:
            await tenants.advance(sql, tenant, "tools")
            if not await tools.delete(sql, tenant, [alias]):
                raise NotFound("no tool has this alias", field="alias")

    async def import_examples(self, tenant: str, given: Sequence[StoredExample]) -> ImportCounts:
        """`given` refers to tools in any way that `Catalogue.named` knows."""
        given = await asyncio.to_thread(_tidied, given)
        async with self._database.read("tailor.read_examples", timeout=IMPORT_SECONDS) as sql:
            wanted = await _resolved(sql, tenant, given)
            stored = await examples.imported(sql, tenant)
        fresh = [message for message in wanted if stored.get(message) != wanted[message]]
        vectors = dict(zip(fresh, await self._vectoriser.of_messages(fresh), strict=True))

        async with self._database.transaction(
            "tailor.import_examples", timeout=IMPORT_SECONDS
        ) as sql:
            await tenants.lock(sql, tenant)
            wanted = await _resolved(sql, tenant, given)
            stored = await examples.imported(sql, tenant)
            changed = [
                StoredExample(message, aliases, vectors.get(message))
                for message, aliases in wanted.items()
                if stored.get(message) != aliases
            ]
            if changed:
                await examples.save_imported(sql, tenant, changed, self._vectoriser.identity)
                await tenants.advance(sql, tenant, "tools")  # A rebuild places the floor anew.
        updated = sum(example.message in stored for example in changed)
        return ImportCounts(len(changed) - updated, updated, len(wanted) - len(changed))

    def _difference(
        self,
        stored: Mapping[ToolKey, CatalogueTool],
        given: Sequence[CatalogueTool],
        replaced_server: str | None,
    ) -> tuple[list[CatalogueTool], list[str]]:
        """The tools to write, and the aliases to remove."""
        keys = {entry.key for entry in given}
        dropped = [
            e.alias for e in stored.values() if e.server == replaced_server and e.key not in keys
        ]
        if (size := len(keys | stored.keys()) - len(dropped)) > self._most_tools:
            raise LimitExceeded("definitions", size, self._most_tools, "tools")
        return [e for e in given if e.key not in stored or stored[e.key].tool != e.tool], dropped


def _tidied(given: Sequence[StoredExample]) -> list[StoredExample]:
    """A message is its own key, so two encodings of one message must come out the same."""
    return [StoredExample(gist(unicodedata.normalize("NFKC", g.message)), g.tools) for g in given]


async def _stored(sql: Connection, tenant: str) -> dict[ToolKey, CatalogueTool]:
    return {entry.key: entry for entry in await tools.definitions(sql, tenant)}


async def _resolved(
    sql: Connection, tenant: str, given: Sequence[StoredExample]
) -> dict[str, tuple[str, ...]]:
    catalogue = Catalogue(await tools.definitions(sql, tenant))
    needed: dict[str, set[str]] = {}
    for row, example in enumerate(given):
        aliases = needed.setdefault(example.message, set())
        for reference in example.tools:
            if not (numbers := catalogue.named(reference)):
                raise InvalidField(f"examples[{row}].tools", f"the catalogue has no {reference!r}")
            aliases.update(catalogue.tools[number].alias for number in numbers)
    return {message: tuple(sorted(aliases)) for message, aliases in needed.items()}
