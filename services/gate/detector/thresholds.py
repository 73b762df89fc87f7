"""Sets a detector's thresholds so that the whole gate, rules included, keeps to a budget."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom

from trueloom.gate.detector.model import NEVER

Flags = NDArray[np.bool_]
Odds = NDArray[np.float64]

# The chance that is accepted of new turns going over the budget, for a threshold set on a sample.
_RISK = 0.3
_TAIL = 10


@dataclass(frozen=True, slots=True)
class Budget:
    """The shares of clean turns that may be flagged, and acted on."""

    flagged: float = 0.03
    acted: float = 0.01


@dataclass(frozen=True, slots=True)
class Thresholds:
    flag_from: float = NEVER
    act_from: float = NEVER
    trust_below: float = -NEVER


@dataclass(frozen=True, slots=True)
class Judged:
    """For each turn: its label, and what the gate does with it before a detector has its say."""

    faulty: Flags
    flagged: Flags
    acted: Flags
    fixed: Flags
    """It is acted on by a team's rule or an explicit policy, which no detector overrules."""
    may_flag: Flags
    may_act: Flags

    def under(self, odds: Odds, at: Thresholds) -> tuple[Flags, Flags]:
        """Which turns the whole gate flags, and which it acts on."""
        suspect = self.may_flag & (odds >= at.flag_from)
        by_rule = self.fixed | (self.acted & (odds >= at.trust_below))
        return self.flagged | suspect, by_rule | (suspect & self.may_act & (odds >= at.act_from))


def thresholds_for(judged: Judged, odds: Odds, budget: Budget) -> Thresholds:
    clean = ~judged.faulty
    count = int(clean.sum())
    unflagged = odds[clean & judged.may_flag & ~judged.flagged]
    flag_from = _lowest(unflagged, (clean & judged.flagged).sum(), count, budget.flagged)
    choices = []
    for trust_below in _trust_levels(judged, odds):
        by_rule = judged.under(odds, Thresholds(trust_below=trust_below))[1]
        spent = (clean & by_rule).sum()
        act_from = _lowest(odds[clean & judged.may_act & ~by_rule], spent, count, budget.acted)
        choice = Thresholds(flag_from, max(act_from, flag_from, trust_below), trust_below)
        acted = judged.under(odds, choice)[1]
        over = max(0, spent - max(0, allowed(count, budget.acted)))
        choices.append(((over, -(acted & judged.faulty).sum(), (acted & clean).sum()), choice))
    return min(choices, key=lambda each: each[0])[1]


def allowed(count: int, share: float) -> int:
    """The most false alarms with which a sample shows the share to be kept, or -1 if none do."""
    return int(binom.ppf(_RISK, count, share)) - 1


def _lowest(clean_odds: Odds, spent: int, count: int, share: float) -> float:
    """The lowest threshold that adds no more false alarms than the budget has left."""
    room = allowed(count, share) - spent
    ranked = np.sort(clean_odds)[::-1]
    if len(ranked) <= max(room, 1):
        return NEVER
    if room >= 0:
        return round(float(ranked[room]) + 1e-3, 4)
    # New clean turns may score above all of these, so go further, by the slope of the tail.
    tail = ranked[: _TAIL + 1]
    slope = float(np.mean(tail[:-1] - tail[-1]))
    beyond = math.log(-math.log(_RISK) / (count * share))
    return round(float(ranked[0]) + slope * max(beyond, 0.5) + 1e-3, 4)


def _trust_levels(judged: Judged, odds: Odds) -> list[float]:
    """None, and one just above each false alarm that a detector may overrule."""
    alarms = np.sort(odds[~judged.faulty & judged.acted & ~judged.fixed])
    faults = odds[judged.faulty & judged.acted]
    levels = [-NEVER]
    spread = np.linspace(0, len(alarms) - 1, min(len(alarms), 200)).astype(int)
    for alarm in alarms[np.unique(spread)]:
        next_fault = faults[faults > alarm].min(initial=alarm + 2)
        levels.append(round(float(alarm + next_fault) / 2, 4))
    return levels
