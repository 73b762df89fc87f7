import pytest

from tests.support.calls import refused
from tests.tailor.desk import WEATHER, names
from trueloom.tailor.v1 import turn_pb2

LANE = {"id": "parcels", "triggers": ["blue forecast"], "tools": ["*_order"]}


def test_an_authored_lane_comes_first_whatever_the_case_or_inflection(desk):
    desk.CreateLane(lane=LANE)
    fitted = desk.fit("Weather and BLUE forecasts for Oslo?")
    assert names(fitted) == ["lookup_order", "get_weather"]
    assert fitted.tier == turn_pb2.TIER_LANE
    assert names(desk.fit("Is the weather forecast blue?")) == ["get_weather"]


@pytest.mark.parametrize(
    ("trigger", "message"),
    [("PayPal", "use paypal"), ("my github", "Open my GitHub"), ("follow-up", "a follow up")],
)
def test_a_trigger_fires_however_its_word_is_written(desk, trigger, message):
    desk.CreateLane(lane={"id": "brand", "triggers": [trigger], "intent": "fired"})
    assert desk.fit(message).intent == "fired"


def test_a_shipped_lane_supplies_a_tool_that_search_missed(desk):
    message = "Am I free when the Hendersons land?"
    assert names(desk.fit(message)) == ["create_calendar_event"]
    desk.DeleteLane(id="calendar")
    assert not desk.fit(message).tools


def test_a_shipped_lane_does_not_displace_a_better_match(desk):
    message = "Your email said my order shipped. What is the status of the order?"
    assert names(desk.fit(message, max_tools=1)) == ["lookup_order"]
    assert names(desk.fit(message))[0] == "lookup_order"


def test_the_recall_lane_names_its_intent(desk):
    assert desk.fit("What did I tell you about Lisbon?").intent == "recall"
    assert desk.fit("Tell me about Lisbon").intent == ""


def test_lanes_are_created_replaced_and_deleted(desk):
    assert desk.CreateLane(lane=LANE) == desk.CreateLane(lane=LANE)
    with refused("ALREADY_EXISTS"):
        desk.CreateLane(lane={**LANE, "intent": "other"})
    desk.UpdateLane(lane={"id": "mail", "triggers": ["Oslo"], "intent": "travel"})
    assert desk.fit(WEATHER).intent == "travel"
    desk.DeleteLane(id="pricing")
    first = desk.ListLanes(page_size=2)
    lanes = [*first.lanes, *desk.ListLanes(page_token=first.next_page_token).lanes]
    assert [lane.id for lane in lanes] == ["calendar", "mail", "parcels", "recall"]
    with refused("NOT_FOUND"):
        desk.UpdateLane(lane={**LANE, "id": "pricing"})


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"triggers": []}, "lane.triggers"),
        ({"triggers": ["?!"]}, "lane.triggers[0]"),
        ({"tools": []}, "lane.tools"),
        ({"id": "learned-1"}, "lane.id"),
    ],
)
def test_a_lane_that_could_not_work_is_refused(empty_desk, change, field):
    with refused("INVALID_FIELD", field=field):
        empty_desk.CreateLane(lane=LANE | change)
