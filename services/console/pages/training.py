"""From reviews to a detector: how many more are worth labelling, and the rows to train on."""

from collections.abc import AsyncIterator

from starlette.responses import Response, StreamingResponse

from trueloom.console.labels import reviewed_turns, training_line
from trueloom.console.pages.visit import Visit, page, route
from trueloom.console.views.overview import totals
from trueloom.retry.v1.stats_pb2 import GetStatsRequest

# The fewest labels that `gate train` takes, and the number from which it does well.
_FAULTS, _CLEAN = (10, 50), (50, 300)


async def _progress(visit: Visit) -> Response:
    total = totals(await visit.ask(visit.retry.GetStats, GetStatsRequest()))
    faults, clean = (total["fault_labels"], *_FAULTS), (total["clean_labels"], *_CLEAN)
    return page(visit.request, "train.html", faults=faults, clean=clean)


async def _export(visit: Visit) -> Response:
    pages = visit.each_page(visit.retry.ListTurns, reviewed_turns())
    first = await anext(pages)  # Before the download begins, an outage can still be told in words.

    async def lines() -> AsyncIterator[str]:
        yield "".join(map(training_line, first.turns))
        async for later in pages:
            yield "".join(map(training_line, later.turns))

    saved_as = {"content-disposition": 'attachment; filename="labels.jsonl"'}
    return StreamingResponse(lines(), headers=saved_as, media_type="application/jsonl")


ROUTES = [route("/train", _progress), route("/labels.jsonl", _export)]
