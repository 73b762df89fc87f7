"""Changes to the rule book."""

from collections.abc import Mapping, Sequence

from trueloom.runtime.errors import NotFound, WrongState
from trueloom.runtime.paging import Page
from trueloom.runtime.postgres.database import Database
from trueloom.runtime.postgres.schema import Connection
from trueloom.search.embedder import Vectors
from trueloom.tailor.domain.rules import Rule, RuleChange, RuleStatus
from trueloom.tailor.domain.vectors import Vectoriser
from trueloom.tailor.operations.catalogue_editing import IMPORT_SECONDS, ImportCounts
from trueloom.tailor.store import rules, tenants


class RuleEditor:
    def __init__(self, database: Database, vectoriser: Vectoriser) -> None:
        self._database, self._vectoriser = database, vectoriser

    async def import_rules(self, tenant: str, given: Sequence[Rule]) -> ImportCounts:
        ids = [rule.id for rule in given]
        async with self._database.read("tailor.read_rules", timeout=IMPORT_SECONDS) as sql:
            fresh = _changed(given, await rules.by_id(sql, tenant, ids))
        vectors = await self._vectors(fresh)
        async with self._database.transaction("tailor.import_rules", timeout=IMPORT_SECONDS) as sql:
            await tenants.lock(sql, tenant)
            stored = await rules.by_id(sql, tenant, ids)
            changed = _changed(given, stored)
            await self._save(sql, tenant, changed, vectors)
        updated = sum(rule.id in stored for rule in changed)
        return ImportCounts(len(changed) - updated, updated, len(given) - len(changed))

    async def update_rule(
        self, tenant: str, rule_id: str, change: RuleChange, expected_version: int | None
    ) -> Rule:
        async with self._database.read("tailor.read_rule") as sql:
            wanted = change.applied_to(await existing_rule(sql, tenant, rule_id))
        vectors = await self._vectors([wanted])
        async with self._database.transaction("tailor.update_rule") as sql:
            await tenants.lock(sql, tenant)
            current = await existing_rule(sql, tenant, rule_id)
            wanted = change.applied_to(current)
            if wanted.says_the_same_as(current):
                return current
            if expected_version not in (None, current.version):
                raise WrongState(
                    f"the rule is at version {current.version}", field="expected_version"
                )
            await self._save(sql, tenant, [wanted], vectors)
            return await existing_rule(sql, tenant, rule_id)

    async def list_rules(self, tenant: str, status: RuleStatus | None, page: Page) -> list[Rule]:
        async with self._database.read("tailor.list_rules") as sql:
            return await rules.page(sql, tenant, status, page)

    async def list_revisions(self, tenant: str, rule_id: str, page: Page) -> list[Rule]:
        async with self._database.read("tailor.list_rule_revisions") as sql:
            await existing_rule(sql, tenant, rule_id)
            return await rules.revisions(sql, tenant, rule_id, page)

    async def _vectors(self, changed: Sequence[Rule]) -> dict[str, Vectors | None]:
        """By text. Only active rules are searched, so retiring one waits for no embedder."""
        texts = [rule.text for rule in changed if rule.status is RuleStatus.ACTIVE]
        return dict(zip(texts, await self._vectoriser.of_rules(texts), strict=True))

    async def _save(
        self,
        sql: Connection,
        tenant: str,
        changed: Sequence[Rule],
        vectors: Mapping[str, Vectors | None],
    ) -> None:
        if changed:
            rows = [(rule, vectors.get(rule.text)) for rule in changed]
            await rules.save(sql, tenant, rows, self._vectoriser.identity)
            await tenants.advance(sql, tenant, "rules")


def _changed(given: Sequence[Rule], stored: Mapping[str, Rule]) -> list[Rule]:
    return [r for r in given if r.id not in stored or not r.says_the_same_as(stored[r.id])]


async def existing_rule(sql: Connection, tenant: str, rule_id: str, field: str = "id") -> Rule:
    if rule := (await rules.by_id(sql, tenant, [rule_id])).get(rule_id):
        return rule
    raise NotFound("no rule has this id", field=field)
