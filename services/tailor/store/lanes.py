"""Lanes' rows, and the sightings that learned lanes rest on."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import astuple

from asyncpg import Record

from trueloom.runtime.postgres.schema import Connection
from trueloom.tailor.domain.graduation import LATEST_SIGHTINGS, Sighting
from trueloom.tailor.domain.lanes import SHIPPED_LANES, Lane, LaneKind
from trueloom.tailor.store import tenants

_COLUMNS = "id, triggers, tools, intent, kind, demoted, deleted"


async def load(sql: Connection, tenant: str) -> dict[str, Lane]:
    """The tenant's lanes, with the shipped ones that it has neither replaced nor deleted."""
    rows = await sql.fetch(f"SELECT {_COLUMNS} FROM tailor.lanes WHERE tenant = $1", tenant)
    lanes = {lane.id: lane for lane in SHIPPED_LANES} | {row["id"]: _lane(row) for row in rows}
    return {key: lane for key, lane in sorted(lanes.items()) if lane}


async def by_id(sql: Connection, tenant: str, ids: Collection[str]) -> dict[str, Lane | None]:
    """The stored lanes among `ids`. None is one that was deleted."""
    rows = await sql.fetch(
        f"SELECT {_COLUMNS} FROM tailor.lanes WHERE tenant = $1 AND id = ANY($2)", tenant, list(ids)
    )
    return {row["id"]: _lane(row) for row in rows}


async def save(sql: Connection, tenant: str, lanes: Iterable[Lane]) -> None:
    await tenants.advance(sql, tenant, "lanes")
    await sql.executemany(
        """
        INSERT INTO tailor.lanes (tenant, id, triggers, tools, intent, kind, demoted)
        VALUES ($1, $2, $3, $4, $5, $6, $7)
        ON CONFLICT (tenant, id) DO UPDATE
        SET triggers = $3, tools = $4, intent = $5, kind = $6, demoted = $7, deleted = false
        """,
        [(tenant, *astuple(lane)) for lane in lanes],
    )


async def delete(sql: Connection, tenant: str, lane_id: str) -> None:
    await tenants.advance(sql, tenant, "lanes")
    await sql.execute(
        """
        INSERT INTO tailor.lanes (tenant, id, deleted) VALUES ($1, $2, true)
        ON CONFLICT (tenant, id) DO UPDATE
        SET triggers = '{}', tools = '{}', intent = '', deleted = true
        """,
        tenant,
        lane_id,
    )


async def unlearn(sql: Connection, tenant: str, ids: Sequence[str]) -> None:
    """Unlike `delete`, this leaves the words free to earn a lane again."""
    await tenants.advance(sql, tenant, "lanes")
    await sql.execute("DELETE FROM tailor.lanes WHERE tenant = $1 AND id = ANY($2)", tenant, ids)


async def add_sightings(
    sql: Connection, tenant: str, ids: Collection[str], sighting: Sighting
) -> None:
    await sql.execute(
        """
        INSERT INTO tailor.sightings (tenant, lane_id, conversation_id, used, actor_id)
        SELECT $1, unnest($2::text[]), $3, $4, $5
        """,
        tenant,
        list(ids),
        sighting.conversation_id,
        sighting.used,
        sighting.actor_id,
    )


async def latest_sightings(
    sql: Connection, tenant: str, ids: Collection[str]
) -> dict[str, list[Sighting]]:
    rows = await sql.fetch(
        """
        SELECT word.lane_id, conversation_id, used
        FROM unnest($2::text[]) AS word (lane_id), LATERAL (
            SELECT conversation_id, used FROM tailor.sightings
            WHERE tenant = $1 AND lane_id = word.lane_id ORDER BY id DESC LIMIT $3
        ) AS latest
        """,
        tenant,
        list(ids),
        LATEST_SIGHTINGS,
    )
    sightings = defaultdict(list)
    for row in rows:
        sightings[row["lane_id"]].append(Sighting(row["conversation_id"], tuple(row["used"])))
    return sightings


def _lane(row: Record) -> Lane | None:
    if row["deleted"]:
        return None
    triggers, tools = tuple(row["triggers"]), tuple(row["tools"])
    return Lane(row["id"], triggers, tools, row["intent"], LaneKind(row["kind"]), row["demoted"])
