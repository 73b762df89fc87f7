import numpy as np
import pytest

from trueloom.gate.detector.thresholds import Budget, Judged, allowed, thresholds_for


def unjudged(faulty):
    nothing, everything = np.zeros_like(faulty), np.ones_like(faulty)
    return Judged(faulty, nothing, nothing, nothing, everything, everything)


def test_a_small_sample_is_allowed_less_than_its_share():
    assert [allowed(count, 0.03) for count in (30, 100, 1000)] == [-1, 1, 26]
    assert 2900 < allowed(100_000, 0.03) < 3000


@pytest.mark.parametrize("count", [60, 300, 2000])
def test_new_turns_keep_within_the_budget_on_average(count):
    chance, rates = np.random.default_rng(0), []
    for _ in range(60):
        at = thresholds_for(unjudged(np.zeros(count, bool)), chance.normal(size=count), Budget())
        new = chance.normal(size=5000)
        rates.append([(new >= at.flag_from).mean(), (new >= at.act_from).mean()])
    flagged, acted = np.mean(rates, axis=0)
    assert 0.01 < flagged < 0.03
    assert acted < 0.01


def test_what_the_rules_spend_is_not_spent_again():
    faulty, odds = np.zeros(1000, bool), np.linspace(-5, 0, 1000)
    by_rule = np.arange(1000) < 20
    judged = Judged(faulty, by_rule, faulty, faulty, ~faulty, ~faulty)
    flagged, _ = judged.under(odds, thresholds_for(judged, odds, Budget()))
    assert flagged.sum() == allowed(1000, 0.03)
