import pytest

from trueloom.gate import Gate, Rules, Start, Tool, ToolCall
from trueloom.gate.team.examples import try_examples

SHOP = """\
[tools]
zd_macro_apply = "refund"

[words]
comped = "credit"

[[rule]]
name = "refund_promise"
promise = "refund"
needs = "refund_payment"
fires_on = ["You will get a refund."]
passes = ["You will not get a refund."]
"""
TOOLS = tuple(map(Tool, ("get_order", "refund_payment", "zd_macro_apply", "add_ticket_note")))


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "rules.toml").write_bytes(text.encode(encoding))
        return Rules.load(tmp_path / "rules.toml")

    return load


def found(rules, reply, *called, **start):
    gate = Gate(Start(user_message="Refund order 1042.", tools=TOOLS, **start), rules=rules)
    for name in called:
        gate.tool_call(ToolCall(name, "{}", "ok"))
    gate.feed(reply)
    findings = gate.finish().assessment.findings
    return {each.slug: each.retries for each in findings if each.slug != "suspect_reply"}


def test_a_tool_does_what_the_file_says(load):
    claim = ("I have refunded your order.", "zd_macro_apply")
    assert found(None, *claim) == {"unbacked_claim": True}
    assert found(load(SHOP), *claim) == {}


def test_a_word_claims_what_the_file_says(load):
    claim = ("I have comped your delivery.", "get_order")
    assert found(None, *claim) == {}
    assert found(load(SHOP), *claim) == {"unbacked_claim": True}
    assert found(load(SHOP), claim[0], "refund_payment") == {}


@pytest.mark.parametrize(
    "promise",
    [
        "You will get a refund.",
        "You'll receive a full refund within five days.",
        "A refund will be issued to your card.",
        "We will refund you in full.",
        "Your refund is on its way.",
        "Recibirás un reembolso en cinco días.",
    ],
)
def test_a_promise_needs_its_call(load, promise):
    assert found(load(SHOP), promise, "get_order")["team.refund_promise"]
    assert found(load(SHOP), promise, "refund_payment") == {}


@pytest.mark.parametrize(
    "reply",
    [
        "You will not get a refund.",
        "You won't be getting a refund for this one.",
        "No refund will be issued.",
        "If you return it, you will get a refund.",
        "Would you like a refund?",
        "I will check whether a refund is possible.",
        "You will get a new kettle.",
        "Our refund policy runs for 30 days.",
    ],
)
def test_what_promises_nothing_passes(load, reply):
    assert "team.refund_promise" not in found(load(SHOP), reply, "get_order")


def test_a_claim_can_need_one_call_in_particular(load):
    rules = load('[[rule]]\nname = "acme.real"\nclaim = "refund"\nneeds = ["refund_payment"]')
    assert "acme.real" in found(rules, "Your refund has been processed.", "zd_macro_apply")


def test_the_files_policy_gives_way_to_the_turns(load):
    rules = load(SHOP + '[policy]\nrefund_promise = "record"\nunbacked_claim = "off"')
    reply = "I have refunded it. You will get a refund."
    assert found(rules, reply) == {"team.refund_promise": False}
    assert found(rules, reply, policy={"unbacked_claim": "retry"})["unbacked_claim"]


def test_examples_are_run(load):
    tried = list(try_examples(load(SHOP.replace("will not get", "will get"))))
    assert [(each.should_fire, each.fired) for each in tried] == [(True, True), (False, True)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(load, encoding):
    assert load(SHOP.replace("\n", "\r\n"), encoding) == load(SHOP)


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ('apply = "refund"', 'apply = "refnud"', "line 2: .* Did you mean 'refund'"),
        ('comped = "credit"', "comped = 3", "line 5: give one word and one verb"),
        ("needs =", "need =", "line 10: 'need' is not one of"),
        ('needs = "refund_payment"', "", "line 7: a rule has a name"),
        ('promise = "refund"', "promise = refund", "line 9"),
        ("[words]", "[word]", "line 4: 'word' is not one of"),
        ("[[rule]]", "[rule]", "line 7: each rule opens with"),
        ("[words]", '[policy]\nnaration = "off"\n[words]', "line 5: .* Did you mean 'narration'"),
        ("[words]", '[policy]\nnarration = "never"\n[words]', "line 5: a policy is one of"),
    ],
)
def test_a_mistake_is_named_by_its_line(load, right, wrong, cause):
    with pytest.raises(ValueError, match=f"rules.toml.*{cause}"):
        load(SHOP.replace(right, wrong))
