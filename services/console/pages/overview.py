"""Is the agent getting more honest?"""

from datetime import UTC, datetime

from pydantic import BaseModel, Field
from starlette.responses import Response

from trueloom.console.pages.visit import Visit, page, route
from trueloom.console.views.overview import Overview
from trueloom.console.views.trend import Axis
from trueloom.retry.v1.stats_pb2 import GetStatsRequest, GetStatsResponse
from trueloom.runtime.wire import write_time

_USUAL_DAYS = 30


class _Scope(BaseModel):
    days: int | None = Field(None, ge=1, le=400)
    model: str = ""


async def _overview(visit: Visit) -> Response:
    scope, now = visit.query(_Scope), datetime.now(UTC)
    axis = Axis.ending(now, scope.days or _USUAL_DAYS)
    stats = await _stats(visit, axis, scope.model)
    if not scope.days and stats.trend:  # A young ledger gets a closer look.
        age = now - stats.trend[0].start_time.ToDatetime(UTC)
        if days := next((days for days in (1, 7, 14) if age.days < days), None):
            axis = Axis.ending(now, days)
            stats = await _stats(visit, axis, scope.model)
    if not stats.models and not (await visit.ask(visit.retry.GetStats, GetStatsRequest())).models:
        return page(visit.request, "welcome.html")
    return page(visit.request, "overview.html", overview=Overview(stats, axis, scope.model))


async def _stats(visit: Visit, axis: Axis, model: str) -> GetStatsResponse:
    request = GetStatsRequest(start_time=write_time(axis.start), bucket=axis.bucket, model=model)
    return await visit.ask(visit.retry.GetStats, request)


ROUTES = [route("/", _overview)]
