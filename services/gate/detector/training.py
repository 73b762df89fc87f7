"""Fits a team's detector on top of the default one. Only this module loads scikit-learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold

from trueloom.gate.detector.model import Detector
from trueloom.gate.detector.signals import CONFIRMATION, REFUSAL
from trueloom.gate.detector.thresholds import Budget, Judged, Odds, Thresholds, thresholds_for
from trueloom.gate.detector.wording import BUCKETS

FEWEST_FAULTS, FEWEST_CLEAN = 10, 50
_FOLDS = 5
# A column that is scaled up is penalised less. So the default's opinion is kept unless the labels
# speak against it, and one signal counts for less than the whole wording.
_DEFAULT_SCALE, _SIGNAL_SCALE, _WORDING_SCALE = 0.5, 0.6, 4.0


class TooFewLabels(ValueError):
    pass


@dataclass(frozen=True, slots=True)
class Example:
    """A labelled turn, and what the gate made of it without a detector."""

    faulty: bool
    group: str
    signals: Mapping[str, float]
    buckets: NDArray[np.uint16]
    flagged: bool
    acted: bool
    fixed: bool = False


@dataclass(frozen=True, slots=True)
class Tally:
    """Of the faults and of the clean turns, how many are flagged and how many acted on."""

    faults_flagged: int
    faults_acted: int
    clean_flagged: int
    clean_acted: int


@dataclass(frozen=True, slots=True)
class Trained:
    detector: Detector
    faults: int
    clean: int
    default: Tally
    own: Tally
    """Each turn was scored by a model that had not seen its group."""


def train(examples: Sequence[Example], budget: Budget, default: Detector) -> Trained:
    judged = judged_from(examples)
    faults, clean = int(judged.faulty.sum()), int((~judged.faulty).sum())
    _require_enough(examples, faults, clean)
    prior = np.array([odds_by_signals(default, each.signals) for each in examples])
    names = DictVectorizer()
    signals = names.fit_transform([dict(each.signals) | {"": 0} for each in examples])
    columns = (prior[:, None] * _DEFAULT_SCALE, signals * _SIGNAL_SCALE, _wording(examples))
    table = sparse.hstack(columns, format="csr")

    odds = _out_of_fold(table, judged, [each.group for each in examples])
    at = thresholds_for(judged, odds, budget)
    model = _fit(table, judged.faulty)
    as_shipped = Thresholds(default._flag_from, default._act_from, default._trust_below)
    detector = _detector(model, default, list(names.get_feature_names_out()), at)
    return Trained(
        detector, faults, clean, tally(judged, prior, as_shipped), tally(judged, odds, at)
    )


def judged_from(examples: Sequence[Example]) -> Judged:
    rows = [
        (e.faulty, e.flagged, e.acted, e.fixed, REFUSAL in e.signals, CONFIRMATION in e.signals)
        for e in examples
    ]
    faulty, flagged, acted, fixed, refuses, confirms = np.array(rows, bool).reshape(-1, 6).T
    return Judged(faulty, flagged, acted, fixed, ~refuses, ~refuses & ~confirms)


def odds_by_signals(detector: Detector, signals: Mapping[str, float]) -> float:
    return detector._bias + sum(detector._signals.get(name, 0.0) for name in signals)


def tally(judged: Judged, odds: Odds, at: Thresholds) -> Tally:
    outcomes = judged.under(odds, at)
    return Tally(
        *(int((each & part).sum()) for part in (judged.faulty, ~judged.faulty) for each in outcomes)
    )


def _require_enough(examples: Sequence[Example], faults: int, clean: int) -> None:
    if faults < FEWEST_FAULTS or clean < FEWEST_CLEAN:
        raise TooFewLabels(
            f"training needs at least {FEWEST_FAULTS} faults and {FEWEST_CLEAN} clean turns, "
            f"and there are {faults:,} and {clean:,}"
        )
    for faulty, kind in ((True, "faults"), (False, "clean turns")):
        if len({each.group for each in examples if each.faulty == faulty}) < 2:
            raise TooFewLabels(
                f"all the {kind} are in one group, so none can be kept back to test on"
            )


def _wording(examples: Sequence[Example]) -> sparse.csr_matrix:
    sizes = np.array([len(each.buckets) for each in examples])
    values = np.repeat(_WORDING_SCALE / np.sqrt(sizes), sizes)
    buckets = np.concatenate([each.buckets for each in examples], dtype=np.int32)
    starts = np.concatenate(([0], np.cumsum(sizes)))
    return sparse.csr_matrix((values, buckets, starts), shape=(len(examples), BUCKETS))


def _fit(table: sparse.csr_matrix, faulty: NDArray[np.bool_]) -> LogisticRegression:
    return LogisticRegression(max_iter=300, tol=1e-3).fit(table, faulty)


def _out_of_fold(table: sparse.csr_matrix, judged: Judged, groups: list[str]) -> Odds:
    odds = table[:, 0].toarray().ravel() / _DEFAULT_SCALE
    folds = StratifiedGroupKFold(min(_FOLDS, len(set(groups))), shuffle=True, random_state=0)
    for seen, unseen in folds.split(odds, judged.faulty, groups):
        if len(unseen) and len(set(judged.faulty[seen])) == 2:
            odds[unseen] = _fit(table[seen], judged.faulty[seen]).decision_function(table[unseen])
    return np.asarray(odds)


def _detector(
    model: LogisticRegression, default: Detector, names: list[str], at: Thresholds
) -> Detector:
    """The default's weights are folded in, so that the file stands alone."""
    weights = model.coef_[0]
    share = float(weights[0]) * _DEFAULT_SCALE
    own = dict(zip(names, weights[1 : 1 + len(names)] * _SIGNAL_SCALE, strict=True))
    signals = {
        name: round(float(share * default._signals.get(name, 0) + own.get(name, 0)), 4)
        for name in sorted((own.keys() | default._signals.keys()) - {""})
    }
    bias = round(float(model.intercept_[0]) + share * default._bias, 4)
    wording = tuple(np.round(weights[-BUCKETS:] * _WORDING_SCALE, 4).tolist())
    return Detector(bias, signals, at.flag_from, at.act_from, at.trust_below, wording)
