"""Prayers: requests for an exception to a rule, and the answers to them."""

from trueloom.runtime.context import TurnContext
from trueloom.runtime.errors import AlreadyExists, NotFound, PrivateTurn, WrongState
from trueloom.runtime.paging import Page
from trueloom.runtime.postgres.database import Database
from trueloom.tailor.domain.rules import Prayer, PrayerState, RuleStatus
from trueloom.tailor.operations.rule_editing import existing_rule
from trueloom.tailor.store import erasure, prayers, tenants


class Prayers:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def create(self, tenant: str, context: TurnContext, rule_id: str, reason: str) -> Prayer:
        if context.private and reason:
            raise PrivateTurn(
                "a private turn's words cannot be stored; leave it empty", field="reason"
            )
        async with self._database.transaction("tailor.create_prayer") as sql:
            await tenants.hold_off_erasure(sql, tenant)
            await erasure.refuse_if_erased(sql, tenant, context)
            rule = await existing_rule(sql, tenant, rule_id, field="rule_id")
            if rule.status is not RuleStatus.ACTIVE:
                raise WrongState(f"the rule is {rule.status}, so it binds nobody", field="rule_id")
            prayer = await prayers.create(sql, tenant, context, rule_id, reason)
        if prayer.reason != reason:
            raise AlreadyExists("this turn has asked already, for another reason", field="reason")
        return prayer

    async def decide(self, tenant: str, prayer_id: str, state: PrayerState, ruling: str) -> Prayer:
        async with self._database.statement("tailor.decide_prayer") as sql:
            prayer = await prayers.decide(sql, tenant, prayer_id, state, ruling)
        if prayer is None:
            raise NotFound("no prayer has this id", field="id")
        return prayer

    async def page(
        self, tenant: str, conversation_id: str, state: PrayerState | None, page: Page
    ) -> list[Prayer]:
        async with self._database.read("tailor.list_prayers") as sql:
            return await prayers.page(sql, tenant, conversation_id, state, page)
