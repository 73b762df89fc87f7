"""An admin's changes to lanes."""

from trueloom.runtime.errors import AlreadyExists, InvalidField, NotFound
from trueloom.runtime.paging import Page
from trueloom.runtime.postgres.database import Database
from trueloom.runtime.postgres.schema import Connection
from trueloom.tailor.domain.lanes import LEARNED_PREFIX, Lane
from trueloom.tailor.store import lanes, tenants


class LaneEditor:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def create(self, tenant: str, lane: Lane) -> None:
        if lane.id.startswith(LEARNED_PREFIX):
            raise InvalidField("lane.id", f'must not start with "{LEARNED_PREFIX}"')
        async with self._database.transaction("tailor.create_lane") as sql:
            if await _locked(sql, tenant, lane.id) not in (None, lane):
                raise AlreadyExists("another lane has this id; use UpdateLane", field="lane.id")
            await lanes.save(sql, tenant, [lane])

    async def update(self, tenant: str, lane: Lane) -> None:
        async with self._database.transaction("tailor.update_lane") as sql:
            if not await _locked(sql, tenant, lane.id):
                raise NotFound("no lane has this id", field="lane.id")
            await lanes.save(sql, tenant, [lane])

    async def delete(self, tenant: str, lane_id: str) -> None:
        async with self._database.transaction("tailor.delete_lane") as sql:
            if not await _locked(sql, tenant, lane_id):
                raise NotFound("no lane has this id", field="id")
            await lanes.delete(sql, tenant, lane_id)

    async def page(self, tenant: str, page: Page) -> list[Lane]:
        async with self._database.read("tailor.list_lanes") as sql:
            stored = await lanes.load(sql, tenant)
        return [lane for lane in stored.values() if lane.id > (page.after or "")][: page.limit]


async def _locked(sql: Connection, tenant: str, lane_id: str) -> Lane | None:
    await tenants.lock(sql, tenant)
    return (await lanes.load(sql, tenant)).get(lane_id)
