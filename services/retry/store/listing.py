"""Pages through the ledger by any mix of filters, each of which an index can serve."""

from dataclasses import asdict

from trueloom.retry.domain.selection import Selection, Subset
from trueloom.retry.domain.turn import LedgerTurn
from trueloom.retry.store import turns
from trueloom.retry.store.pages import fetch_page
from trueloom.runtime.paging import Page
from trueloom.runtime.postgres.schema import Connection

_SUSPECT = "retry.is_suspect(findings, flagged, suspicion)"
_SUBSETS = {
    None: "true",
    Subset.SUSPECT: _SUSPECT,
    Subset.SAMPLED: f"activity IS NOT NULL AND NOT {_SUSPECT}",
}
_REVIEWED = {None: "true", True: "review IS NOT NULL", False: "review IS NULL"}
_MATCHES = {
    "conversation_id": "conversation_id = {}",
    "model": "model = {}",
    "slug": "jsonb_path_query_array(findings, '$[*].slug') @> to_jsonb({}::text)",
    "fates": "retry.fate(turn) = ANY({})",
    "start_time": "create_time >= {}",
    "end_time": "create_time < {}",
}
_BYTES = """
    coalesce(octet_length(user_message), 0) + coalesce(octet_length(reply), 0)
    + octet_length(concat(findings, writes, fallback, activity, signals))
"""


async def newest(
    sql: Connection, tenant: str, page: Page, selection: Selection, *, with_activity: bool
) -> tuple[list[LedgerTurn], str]:
    """A page, and the next one's token."""
    conditions, arguments = _conditions(selection)
    if not selection.slug:  # A bitmap reads every match to sort them. Only a slug's index needs it.
        await sql.execute("SET LOCAL enable_bitmapscan = off")
    rows, token = await fetch_page(
        sql,
        f"{turns.select(with_activity=with_activity)} WHERE {' AND '.join(conditions)}",
        (tenant, *arguments),
        page,
        tie_breakers=("conversation_id", "turn_id", "attempt"),
        row_bytes=_BYTES,
    )
    return [turns.read_row(row) for row in rows], token


def _conditions(selection: Selection) -> tuple[list[str], list[object]]:
    """Leaves out what is implied, or the planner would expect too few rows and pick badly."""
    given = {name: value for name, value in asdict(selection).items() if name in _MATCHES and value}
    conditions, subset = ["tenant = $1", _REVIEWED[selection.reviewed]], selection.subset
    if selection.slug or selection.fates:
        conditions.append("findings IS NOT NULL")
        subset = None if subset is Subset.SUSPECT else subset
    matches = (_MATCHES[name].format(f"${place}") for place, name in enumerate(given, 2))
    return [*conditions, _SUBSETS[subset], *matches], list(given.values())
