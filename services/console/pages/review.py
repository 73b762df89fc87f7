"""The queue, one turn, and a reviewer's judgement of it."""

from typing import Any, Literal

import grpc
from pydantic import BaseModel, Field
from starlette.responses import Response

from trueloom.console.pages.queue import read_queue
from trueloom.console.pages.visit import Visit, page, route, see_other
from trueloom.console.views.filters import QueueFilters
from trueloom.console.views.overview import totals
from trueloom.console.views.queue import PLACE_PATTERN, ROUND, QueuePlace
from trueloom.console.views.turn import TurnView
from trueloom.retry.v1 import ledger_pb2 as ledger
from trueloom.retry.v1.queue_pb2 import GetTicketRequest
from trueloom.retry.v1.stats_pb2 import GetStatsRequest
from trueloom.type.v1.assessment_pb2 import ACTION_COACH, MODE_SHADOW

ReviewName = Literal["right", "false_alarm", "missed_fault", "unspecified"]


class _Trail(BaseModel):
    """Where the reviewer is in the queue, and what it takes to undo the last review."""

    place: str = Field("", pattern=PLACE_PATTERN)
    undo: str = ""
    """The query of that turn's page."""
    was: ReviewName = "unspecified"
    marked: ReviewName = "unspecified"


class _TurnKey(BaseModel):
    conversation_id: str
    turn_id: str
    attempt: int = Field(0, ge=0, lt=2**31)


class _Judgement(BaseModel):
    review: ReviewName
    was: ReviewName = "unspecified"
    stay: bool = False


async def _queue(visit: Visit) -> Response:
    filters, trail = visit.query(QueueFilters), visit.query(_Trail)
    entries = await read_queue(visit, filters, QueuePlace.read(trail.place), ROUND + 1)
    stats = await visit.ask(visit.retry.GetStats, GetStatsRequest())
    values = {"entries": entries[:ROUND], "more": len(entries) > ROUND, "total": totals(stats)}
    return page(visit.request, "queue.html", filters=filters, trail=trail, stats=stats, **values)


async def _turn(visit: Visit) -> Response:
    filters, trail = visit.query(QueueFilters), visit.query(_Trail)
    key = visit.query(_TurnKey).model_dump()
    view = await _view(visit, await _get(visit, **key))
    here = filters.link("", **key, place=trail.place)
    return page(visit.request, "turn.html", view=view, filters=filters, trail=trail, here=here)


async def _judge(visit: Visit) -> Response:
    filters, trail = visit.query(QueueFilters), visit.query(_Trail)
    key, judgement = visit.query(_TurnKey).model_dump(), await visit.form(_Judgement)
    review = ledger.Review.Value(f"REVIEW_{judgement.review.upper()}")
    await visit.ask(visit.retry.ReviewTurn, ledger.ReviewTurnRequest(**key, review=review))
    here = filters.link("", **key, place=trail.place)
    if judgement.stay:
        return see_other(f"/turn{here}")
    return await _move_on(visit, undo=here[1:], was=judgement.was, marked=judgement.review)


async def _move_on(visit: Visit, **undoing: str) -> Response:
    filters, trail = visit.query(QueueFilters), visit.query(_Trail)
    for entry in await read_queue(visit, filters, QueuePlace.read(trail.place), 1):
        key = {name: getattr(entry.turn, name) for name in _TurnKey.model_fields}
        return see_other(filters.link("/turn", **key, place=entry.place, **undoing))
    return see_other(filters.link("/review", **undoing))


async def _get(visit: Visit, **key: Any) -> ledger.Turn:
    return (await visit.ask(visit.retry.GetTurn, ledger.GetTurnRequest(**key))).turn


async def _view(visit: Visit, turn: ledger.Turn) -> TurnView:
    """The turn with all that followed it: later attempts, and then the retry."""
    state, sequel, conversation = 0, None, {"conversation_id": turn.conversation_id}
    try:
        if turn.action == ACTION_COACH and turn.mode != MODE_SHADOW:
            sequel = await _get(
                visit, **conversation, turn_id=turn.turn_id, attempt=turn.attempt + 1
            )
        elif turn.ticket_id:
            request = GetTicketRequest(ticket_id=turn.ticket_id)
            state = (await visit.ask(visit.retry.GetTicket, request)).ticket.state
            if turn.retry_turn_id:
                sequel = await _get(visit, **conversation, turn_id=turn.retry_turn_id)
    except grpc.aio.AioRpcError as error:
        if error.code() is not grpc.StatusCode.NOT_FOUND:
            raise
    return TurnView(turn, sequel and await _view(visit, sequel), state)


ROUTES = [
    route("/review", _queue),
    route("/turn", _turn),
    route("/turn", _judge, "POST"),
    route("/next", _move_on),
]
