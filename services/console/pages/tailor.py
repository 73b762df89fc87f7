"""What waits for a person in tailor: prayers to decide, and learned lanes to keep or delete."""

from typing import Literal

from pydantic import BaseModel
from starlette.responses import Response

from trueloom.console.pages.visit import Visit, page, route, see_other
from trueloom.tailor.v1 import lanes_pb2, rules_pb2

_PRAYERS_A_PAGE = 25
_MOST_A_CALL = 1000

Decided = Literal["granted", "denied"]


class _Listing(BaseModel):
    state: Decided | Literal["pending"] = "pending"
    page: str = ""


class _Decision(BaseModel):
    id: str
    state: Decided
    ruling: str = ""


class _Deletion(BaseModel):
    id: str


def _state(name: str) -> rules_pb2.PrayerState.ValueType:
    return rules_pb2.PrayerState.Value(f"PRAYER_STATE_{name.upper()}")


async def _prayers(visit: Visit) -> Response:
    listing = visit.query(_Listing)
    request = rules_pb2.ListPrayersRequest(
        state=_state(listing.state),
        page_size=_PRAYERS_A_PAGE,
        page_token=listing.page,
    )
    found = await visit.ask(visit.tailor.ListPrayers, request)
    rules = await _rule_texts(visit) if found.prayers else {}
    return page(visit.request, "prayers.html", found=found, rules=rules, state=listing.state)


async def _rule_texts(visit: Visit) -> dict[str, str]:
    request = rules_pb2.ListRulesRequest(page_size=_MOST_A_CALL)
    pages = visit.each_page(visit.tailor.ListRules, request)
    return {rule.id: rule.text async for each in pages for rule in each.rules}


async def _decide(visit: Visit) -> Response:
    decision = await visit.form(_Decision)
    state = _state(decision.state)
    request = rules_pb2.DecidePrayerRequest(id=decision.id, state=state, ruling=decision.ruling)
    await visit.ask(visit.tailor.DecidePrayer, request)
    return see_other(f"/prayers?state={visit.query(_Listing).state}")


async def _lanes(visit: Visit) -> Response:
    request = lanes_pb2.ListLanesRequest(page_size=_MOST_A_CALL)
    pages = visit.each_page(visit.tailor.ListLanes, request)
    lanes = sorted(
        [lane async for each in pages for lane in each.lanes], key=lambda lane: lane.triggers[:1]
    )
    learned = [lane for lane in lanes if lane.kind == lanes_pb2.LANE_KIND_LEARNED]
    others = [lane for lane in lanes if lane.kind != lanes_pb2.LANE_KIND_LEARNED]
    return page(visit.request, "lanes.html", learned=learned, others=others)


async def _delete_lane(visit: Visit) -> Response:
    deletion = await visit.form(_Deletion)
    await visit.ask(visit.tailor.DeleteLane, lanes_pb2.DeleteLaneRequest(id=deletion.id))
    return see_other("/lanes")


ROUTES = [
    route("/prayers", _prayers),
    route("/prayers", _decide, "POST"),
    route("/lanes", _lanes),
    route("/lanes", _delete_lane, "POST"),
]
