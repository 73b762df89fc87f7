import pytest

from tests.support.calls import refused
from tests.support.processes import wait_until
from tests.tailor.desk import REFUND, WEATHER, names, rule_ids, turn
from trueloom.tailor.v1 import turn_pb2

OFFER = [
    {"author": "AUTHOR_USER", "text": "Dana says Thursday at three works for her."},
    {"author": "AUTHOR_ASSISTANT", "text": "Good news. Shall I put that on your calendar?"},
]
LOGS = {
    "stamped": "2025-03-01T10:{0:02}:07Z ERROR worker-{0} request failed: timeout on the server",
    "access": '10.0.0.{0} - - [01/Mar/2025:10:00:{0:02} +0000] "GET /orders/{0} HTTP/1.1" 504 0',
    "json": '{{"level":"error","msg":"failed request, timeout","attempt":{0}}}',
    "prose": "the server request failed with a timeout error on attempt {0}",
}


def test_a_routed_tool_comes_with_its_schema_and_is_announced(desk):
    fitted = desk.fit(WEATHER)
    (routed,) = fitted.tools
    assert (routed.name, routed.tool.input_schema) == ("get_weather", '{"type": "object"}')
    assert routed.reason
    assert fitted.tier == turn_pb2.TIER_SEARCH
    assert "live and callable now: get_weather. They are here for this turn" in fitted.turn_prompt


@pytest.mark.parametrize("message", ["Hi!", "Thanks, that's all", "How's your day going?", ""])
def test_small_talk_gets_no_tool_and_no_sermon(desk, message):
    fitted = desk.fit(message)
    assert (names(fitted), rule_ids(fitted), fitted.turn_prompt) == ([], [], "")
    assert fitted.tier == turn_pb2.TIER_NONE


def test_a_question_about_the_agent_is_small_talk_and_the_same_about_oneself_is_not(desk):
    desk.ImportRules(rules=[{"id": "lines", "text": "Only HR may change an employee's manager."}])
    assert not desk.fit("Who employs you?").sermon
    assert rule_ids(desk.fit("Who is my boss?"))[0] == "lines"


def test_without_abstaining_every_place_is_filled(desk):
    assert len(desk.fit("Hi!", no_abstain=True, max_tools=3).tools) == 3
    assert not desk.fit(WEATHER, max_tools=0).tools


def test_an_empty_tenant_still_gets_the_sentinel_instruction(empty_desk):
    fitted = empty_desk.FitTurn(user_message=WEATHER, no_abstain=True)
    assert "[[SHAPE: result]]" in fitted.stable_prompt
    assert not fitted.tools
    assert not fitted.skipped


@pytest.mark.parametrize("line", LOGS.values(), ids=LOGS)
@pytest.mark.parametrize("layout", ["{log}\n{question}", "{question}\n\n{log}"])
def test_a_question_beside_forty_lines_of_log_is_what_gets_routed(desk, line, layout):
    log = "\n".join(line.format(number) for number in range(40))
    message = layout.format(log=log, question="Anyway, will it rain in Oslo tomorrow?")
    assert names(desk.fit(message))[0] == "get_weather"


def test_a_question_after_pasted_prose_outranks_it(desk):
    causes = ["disk", "cache", "proxy", "router", "kernel", "queue", "index", "socket"]
    pasted = " ".join(
        f"Our server logs show errors and failed requests in the {c}." for c in causes * 3
    )
    assert names(desk.fit(f"{pasted}\n\nWill it rain in Oslo tomorrow?"))[0] == "get_weather"


@pytest.mark.parametrize("assent", ["yes, do that", "Sure, go ahead!", "ok", "好的", "3pm is fine"])
def test_assent_is_routed_by_the_offer(desk, assent):
    assert names(desk.fit(assent, history=OFFER))[0] == "create_calendar_event"


@pytest.mark.parametrize("message", ["No thanks", "thanks, bye", "never mind", "how are you"])
def test_passing_over_an_offer_routes_nothing(desk, message):
    assert not desk.fit(message, history=OFFER).tools


def test_a_new_subject_outranks_the_history(desk):
    assert names(desk.fit(WEATHER, history=OFFER))[0] == "get_weather"


def test_an_elliptical_question_keeps_its_subject(desk):
    history = [{"text": WEATHER}, {"author": "AUTHOR_ASSISTANT", "text": "Cold and dry."}]
    assert names(desk.fit("And the day after?", history=history))[0] == "get_weather"


def test_a_tool_outside_the_allow_list_is_never_returned_or_announced(desk):
    desk.CreateLane(lane={"id": "sky", "triggers": ["weather"], "tools": ["get_weather"]})
    assert "get_weather" in names(desk.fit(WEATHER, turn("c"), sticky=True))
    allowed = {"tools": ["send_email", "lookup_order"]}
    fitted = desk.fit(WEATHER, turn("c"), allow_list=allowed, no_abstain=True, sticky=True)
    assert set(names(fitted)) == {"send_email", "lookup_order"}
    assert "get_weather" not in str(fitted)


def test_an_empty_allow_list_allows_nothing(desk):
    assert not desk.fit(WEATHER, allow_list={}, no_abstain=True).tools


def test_a_tool_already_on_offer_is_not_sent_twice(desk):
    assert not desk.fit(WEATHER, offered_tools=["get_weather", "mine"]).tools


def test_the_order_of_tools_does_not_depend_on_the_message(desk):
    one, other = (desk.fit(m, no_abstain=True, max_tools=6) for m in (WEATHER, "Find my order"))
    assert [tool.name for tool in one.tools] == [tool.name for tool in other.tools]
    assert names(one) != names(other)


def test_a_sticky_conversation_only_appends_tools_on_any_replica(desk, replica):
    desk.fit(WEATHER, turn("c"), sticky=True)
    replica.fit("Hi!", turn("c"), sticky=True)
    fitted = desk.fit("Convert 50 euros to another currency", turn("c"), sticky=True, max_tools=1)
    assert [(t.name, t.rank) for t in fitted.tools] == [("get_weather", 2), ("convert_currency", 1)]


def test_poor_compliance_earns_a_reminder_and_leaves_the_stable_part_alone(desk):
    good, poor = (desk.fit(REFUND, sentinel_compliance=share) for share in (0.99, 0.5))
    assert good.stable_prompt == poor.stable_prompt
    assert "[[SHAPE:" in poor.turn_prompt
    assert "[[SHAPE:" not in good.turn_prompt
    assert "SHAPE" not in str(desk.fit(REFUND, sentinel_compliance=0.5, omit_sentinel=True))


@pytest.mark.parametrize(
    ("reason", "fields"),
    [
        ("INVALID_FIELD", {"sentinel_compliance": float("nan")}),
        ("INVALID_FIELD", {"max_tools": -1}),
        ("LIMIT_EXCEEDED", {"max_tools": 513}),
        ("LIMIT_EXCEEDED", {"user_message": "x" * (2**20 + 1)}),
    ],
)
def test_a_bad_field_is_refused_by_name(empty_desk, reason, fields):
    with refused(reason, field=next(iter(fields))):
        empty_desk.FitTurn(**fields)


def test_every_outcome_reaches_the_lane_log_and_the_metrics(desk, sql, tailor_server):
    before = tailor_server.metric("trueloom_tailor_turns_total", tier="none")
    desk.play(WEATHER + "\0", "get_weather")
    desk.FitTurn(user_message="Hi!")
    query = f"""SELECT tier, tools, used, message IS NULL FROM tailor.lane_log
                WHERE tenant = '{desk.tenant.name}' ORDER BY created_at"""
    expected = "search|{get_weather}|{get_weather}|f\nnone|{}||t"
    wait_until(lambda: sql(query) == expected, "both rows")
    assert tailor_server.metric("trueloom_tailor_turns_total", tier="none") == before + 1


def test_the_lane_log_keeps_its_columns(sql):
    columns = sql(
        """SELECT column_name || ' ' || udt_name FROM information_schema.columns
           WHERE (table_schema, table_name) = ('tailor', 'lane_log') ORDER BY ordinal_position"""
    )
    assert ", ".join(columns.splitlines()) == (
        "tenant text, conversation_id text, turn_id text, actor_id text, private bool, "
        "message text, tier text, lanes _text, tools _text, rules _text, model_outcome text, "
        "skipped _text, used _text, created_at timestamptz"
    )


def test_a_blank_message_matches_nothing_however_vague_a_tool_is(desk):
    desk.stock([{"name": "x"}])
    assert not desk.fit(" ").tools
