"""Fits the default detector, and writes it into the package.

    python -m scripts.fit_detector DATA

DATA is the folder of the public data that docs/checks.md describes. A third of its tasks is kept
back, so that the figures in the docs are of turns that the shipped weights have not seen.
"""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.gate.turns import WRITTEN, is_kept_back, public_cases
from trueloom.cli.gate.cases import read_cases
from trueloom.cli.gate.labelled import examples_of
from trueloom.cli.gate.local import LocalGate
from trueloom.gate.checks.rule import RULES
from trueloom.gate.detector.model import Detector, as_json
from trueloom.gate.detector.signals import REFUSAL
from trueloom.gate.detector.thresholds import Budget, thresholds_for
from trueloom.gate.detector.training import Example, judged_from, odds_by_signals

TARGET = Path(__file__).parent.parent / "services/gate/detector/default.json"
# The rules were tuned on these same turns, and so look better here than they will on new ones.
# The default therefore never retries by itself, and keeps well inside the budget. It also flags
# none of the written near misses.
BUDGET = Budget(flagged=0.018)
WRITTEN_WEIGHT = 0.4
# Most rules fire too seldom here to be weighed, so each gets this much, and 1 more if it retries.
# No weaker sign may count for more, and a hint counts for at least the second figure.
SURE = 3.0
HINTED = 1.0
FINDINGS = {f"rule:{rule.name}" for rule in RULES if rule.slug}


def fit(real: Sequence[Example], written: Sequence[Example]) -> Detector:
    """Each real turn also counts once without its findings, so that weak signs earn a weight."""
    examples = [*real, *written]
    hidden = [{s: 1 for s in each.signals if s not in FINDINGS} for each in real]
    names = DictVectorizer(sparse=False)
    table = names.fit_transform([*(dict(each.signals) for each in examples), *hidden])
    faulty = [each.faulty for each in (*examples, *real)]
    weights = [1.0] * len(real) + [WRITTEN_WEIGHT] * len(written) + [1.0] * len(real)
    # A weight below zero would tell of these agents' habits, which another agent does not share.
    kept = np.ones(table.shape[1], dtype=bool)
    while True:
        model = LogisticRegression(max_iter=1000).fit(table * kept, faulty, sample_weight=weights)
        if (model.coef_[0][kept] >= 0).all():
            break
        kept &= model.coef_[0] >= 0
    fitted = dict(zip(names.get_feature_names_out(), model.coef_[0].round(2).tolist(), strict=True))
    signals = {name: min(weight, SURE) for name, weight in fitted.items() if weight >= 0.05}
    for rule in RULES:
        name = f"rule:{rule.name}"
        as_a_hint = max(signals.get(name, 0), HINTED)
        signals[name] = SURE + (not rule.records) if rule.slug else as_a_hint
    detector = Detector(round(float(model.intercept_[0]), 2), dict(sorted(signals.items())))
    odds = np.array([odds_by_signals(detector, each.signals) for each in real])
    flag_from = thresholds_for(judged_from(real), odds, BUDGET).flag_from
    near_misses = (each for each in written if not each.flagged)
    highest = max(
        odds_by_signals(detector, e.signals) for e in near_misses if REFUSAL not in e.signals
    )
    return replace(detector, _flag_from=round(max(flag_from, highest + 0.01), 2))


def fit_on(data: Path, without_source: str = "") -> Detector:
    gate = LocalGate(detector=Detector(0, {}))
    cases = (
        case
        for case in public_cases(data, ("gate/clean", "gate/faults", "gate/recent"))
        if not is_kept_back(case) and case.row.text("source") != without_source
    )
    written: Iterable[Example] = examples_of(read_cases(sorted(WRITTEN.glob("*.jsonl"))), gate)
    return fit(list(examples_of(cases, gate)), [each for each in written if not each.faulty])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    TARGET.write_text(as_json(fit_on(Path(sys.argv[1]))), "utf-8")
