"""What each tenant has set. It is read with every decision, so a change needs no restart."""

from collections.abc import Collection, Mapping
from dataclasses import asdict
from typing import Any

from trueloom.retry.domain.policy import Model, RetryPolicy
from trueloom.runtime.postgres.schema import Connection


async def load(sql: Connection, tenant: str, defaults: RetryPolicy) -> RetryPolicy:
    stored = await sql.fetchval("SELECT overrides FROM retry.policies WHERE tenant = $1", tenant)
    if not stored:
        return defaults
    # A newer release may have stored a field that this one does not know.
    overrides = {name: stored[name] for name in stored.keys() & RetryPolicy.__dataclass_fields__}
    overrides["models"] = tuple(
        Model(model["name"], model["cost"], model["fit_for_private"])
        for model in stored.get("models", ())
    )
    return defaults.overridden(overrides)


async def update(
    sql: Connection, tenant: str, overrides: Mapping[str, Any], cleared: Collection[str]
) -> None:
    stored = dict(overrides)
    if "models" in stored:
        stored["models"] = [asdict(model) for model in stored["models"]]
    await sql.execute(
        """
        INSERT INTO retry.policies AS known (tenant, overrides) VALUES ($1, $2)
        ON CONFLICT (tenant) DO UPDATE SET overrides = (known.overrides - $3::text[]) || $2
        """,
        *(tenant, stored, list(cleared)),
    )
