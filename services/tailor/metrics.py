"""Tailor's Prometheus metrics."""

from prometheus_client import Counter

from trueloom.tailor.domain.fit import Fit, Skip
from trueloom.tailor.domain.model_tier import ModelOutcome
from trueloom.tailor.domain.routing import Tier

LOG_DROPPED = Counter("trueloom_tailor_log_dropped_total", "Turns left out of the lane log.")
_TURNS = Counter("trueloom_tailor_turns_total", "Turns, by the tier that settled them.", ["tier"])
_MODEL_TIER = Counter(
    "trueloom_tailor_model_tier_total", "Unsure turns, by the model tier's outcome.", ["outcome"]
)
_DEGRADED = Counter(
    "trueloom_tailor_degraded_turns_total", "Turns fitted with a part left out.", ["reason"]
)
_SERMON_RULES = Counter("trueloom_tailor_sermon_rules_total", "Rules put in sermons.")
_LANE_CHANGES = Counter(
    "trueloom_tailor_lane_changes_total", "Lanes learned or demoted by reports.", ["change"]
)

# Every series starts at zero, so that a rate over its first event is not lost.
_BY_TIER = {tier: _TURNS.labels(tier.value) for tier in Tier}
_BY_OUTCOME = {outcome: _MODEL_TIER.labels(outcome.value) for outcome in ModelOutcome}
_BY_SKIP = {skip: _DEGRADED.labels(skip.value) for skip in Skip}
LANES_LEARNED, LANES_DEMOTED = _LANE_CHANGES.labels("learned"), _LANE_CHANGES.labels("demoted")


def count_fit(fit: Fit) -> None:
    _BY_TIER[fit.tier].inc()
    _SERMON_RULES.inc(len(fit.sermon))
    if fit.model_outcome:
        _BY_OUTCOME[fit.model_outcome].inc()
    for skip in fit.skipped:
        _BY_SKIP[skip].inc()
