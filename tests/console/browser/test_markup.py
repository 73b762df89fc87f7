import pytest

pytestmark = pytest.mark.tooling


def markup(field):
    return f"""'"></pre></title><img src=x data-field={field} onerror=alert(1)>{{{{7*7}}}}"""


def assert_shown_as_text(tab, *fields):
    assert tab.locator("img, [data-field]").count() == 0
    text = tab.locator("main").text_content()
    assert [field for field in fields if markup(field) not in text] == []


def test_markup_in_every_field_is_shown_as_text(tab, team):
    m = markup
    call = {"name": m("call"), "arguments": m("arguments"), "result": m("result")}
    finding = {name: m(name) for name in ("slug", "evidence", "coaching")}
    decision = team.backend.report_fault(
        m("turn"),
        conversation=m("conversation"),
        context={"actor_id": m("actor")},
        model=m("model"),
        user_message=m("message"),
        reply=m("reply"),
        blocked=True,
        fallback=m("fallback"),
        assessment={"findings": [finding | {"start": 12, "end": 30, "retries": True}]},
        activity={
            "tools": [{"name": m("tool"), "description": m("description")}],
            "calls": [call],
            "prior_calls": [{"name": m("prior")}],
        },
    )
    ticket = team.backend.begin(decision.ticket)
    failed = {"finish_reason": "FINISH_REASON_ERROR"}
    team.backend.answer(ticket, m("again"), model=m("second"), reply=m("retry"), assessment=failed)
    team.fill_tailor(rule=m("rule"), reason=m("reason"))
    team.api.tailor.CreateLane(lane={"id": m("id"), "triggers": [m("word")], "intent": m("intent")})

    tab.goto("/")
    assert_shown_as_text(tab, "model", "slug")
    with tab.expect_navigation():
        tab.get_by_role("link", name=m("model")).click()
    assert_shown_as_text(tab, "model")
    tab.goto("/review")
    assert_shown_as_text(tab, "message", "reply", "slug")
    with tab.expect_navigation():
        tab.keyboard.press("s")
    assert_shown_as_text(
        tab,
        *("turn", "conversation", "actor", "model", "message", "reply", "fallback", "second"),
        *("retry", "call", "arguments", "result", "tool", "description", "prior", *finding),
    )
    with tab.expect_navigation():
        tab.get_by_role("link", name=m("conversation")).click()
    assert tab.get_by_label("Conversation").first.input_value() == m("conversation")
    assert_shown_as_text(tab, "message")
    tab.goto("/prayers")
    assert_shown_as_text(tab, "rule", "reason")
    tab.goto("/lanes")
    assert_shown_as_text(tab, "word", "intent")
