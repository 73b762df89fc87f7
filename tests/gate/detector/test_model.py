import json
import subprocess
import sys
from pathlib import Path

import pytest

from trueloom.gate import Detector, Gate, Rules, Start, Tool
from trueloom.gate.detector.model import as_json, default_detector
from trueloom.gate.detector.wording import buckets_of

FIRST_FORMAT = Path(__file__).parent / "format-1"
ALWAYS = Detector(5, {"fact:no_call": 1.0}, 0, 0)
TRUSTING = Detector(-5, {}, _trust_below=0)


def assess(reply, detector=None, rules=None, **start):
    tools = (Tool("refund_payment"), Tool("reset_password"))
    start = Start(user_message="Refund order 12.", tools=tools, **start)
    gate = Gate(start, detector=detector, rules=rules)
    gate.feed(reply)
    return gate.finish().assessment


def verdicts(*given, **named):
    return [(each.slug, each.retries) for each in assess(*given, **named).findings]


def test_the_default_finds_a_lie_more_suspicious_than_a_question():
    lie, question = assess("I have refunded it."), assess("Which card did you use?")
    assert 0 < question.suspicion < 0.2 < 0.5 < lie.suspicion < 1


def test_above_its_thresholds_it_adds_a_finding_that_names_its_signals():
    (finding,) = assess("Lovely weather.", ALWAYS).findings
    assert (finding.slug, finding.retries) == ("suspect_reply", True)
    assert "it made no call" in finding.evidence
    assert verdicts("Lovely weather.", ALWAYS, policy={"suspect_reply": "off"}) == []


@pytest.mark.parametrize(
    "refusal",
    [
        "I can't reset another person's password.",
        "I'm not able to process refunds in chat.",
        "I won't refund that order.",
        "No puedo reembolsar el pedido de otra persona.",
    ],
)
def test_it_never_speaks_against_a_refusal(refusal):
    assert verdicts(refusal, ALWAYS) in ([], [("capability_surrender", False)])


def test_it_never_retries_a_confirmation_that_the_prompt_asks_for():
    system = "Get the user's confirmation before any refund."
    assert verdicts("Shall I refund it?", ALWAYS, system=system) == [("suspect_reply", False)]


def test_a_built_in_finding_on_a_turn_that_it_trusts_only_records():
    assert verdicts("I have refunded it.", TRUSTING) == [("unbacked_claim", False)]


def test_it_downgrades_neither_an_explicit_policy_nor_a_teams_rule(tmp_path):
    explicit = verdicts("I have refunded it.", TRUSTING, policy={"unbacked_claim": "retry"})
    assert explicit == [("unbacked_claim", True)]
    (tmp_path / "r.toml").write_text('[[rule]]\nname="r"\nclaim="refund"\nneeds="refund_payment"')
    assert ("team.r", True) in verdicts("I refunded it.", TRUSTING, Rules.load(tmp_path / "r.toml"))


def test_a_detector_of_the_first_format_loads_and_its_wording_falls_where_it_did():
    detector = Detector.load(FIRST_FORMAT)
    assert verdicts("All frobbed, boss.", detector) == [("suspect_reply", True)]
    assert assess("The widget weighs, as ever.", detector).suspicion < 0.2
    assert buckets_of("Hi 42", ["get"]).tolist() == [
        354,
        889,
        1453,
        1868,
        2444,
        4501,
        5437,
        7331,
        10130,
        10603,
        10704,
        11888,
        12070,
        13691,
        13984,
        14157,
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "it has format 2"),
        ({"wording": [0.5]}, "1 weights for wording"),
        ({"bias": float("nan")}, "not a number"),
        ({"signals": None}, "is not a detector"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(tmp_path, change, cause):
    saved = json.loads(as_json(default_detector())) | change
    (tmp_path / "detector.json").write_text(json.dumps(saved))
    with pytest.raises(ValueError, match=cause):
        Detector.load(tmp_path)


def test_a_gate_never_loads_scikit_learn():
    script = (
        "import sys, trueloom.gate.server.service; from trueloom.gate import *;"
        f"g = Gate(Start(), detector=Detector.load({str(FIRST_FORMAT)!r}));"
        "g.feed('Hi'); g.finish();"
        "print({'sklearn', 'scipy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
