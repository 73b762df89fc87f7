"""Picks a model by Thompson sampling.

Each candidate gets a Beta belief about its chance of a clean reply, one draw is made from each,
and the highest draw wins. A belief starts from a broader one, so that thin evidence goes far:

- on a task, from the model's record across all tasks;
- on a retry, from the model's standing on that task, scaled to how often retries succeed at all.
  The questions that reach a retry are the hard ones, so retries never count as first answers.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean

from trueloom.retry.domain.experience import (
    FIRST_ANSWERS,
    RETRIES,
    SENTINEL,
    Experience,
    ReplyTally,
    Subject,
    Topic,
    retry_kind,
)
from trueloom.retry.domain.policy import Model

# A model that nobody has tried is presumed good, so that it does get tried.
UNTRIED_RATE = 0.9
# Until retries show otherwise, another model is the better bet than the one that just failed.
UNTRIED_RETRY_RATE = {"other": 0.5, "same": 0.25}
# How many verdicts a prior is worth, at each level.
UNTRIED_WEIGHT = 2.0
POOLED_WEIGHT = 6.0
RETRY_WEIGHT = 20.0
# Draws are made as if there were this many times the evidence. Plain Thompson sampling explores
# enough for an endless future, but here evidence fades and every exploration is someone's turn.
SHARPNESS = 4.0


class RouteReason(StrEnum):
    ONLY_CANDIDATE = "only_candidate"
    BEST = "best"
    EXPLORING = "exploring"
    STICKY = "sticky"
    TICKET = "ticket"


@dataclass(frozen=True, slots=True)
class RoutingQuestion:
    """What a model is wanted for: a first answer, or a retry after `failed_model`."""

    task: str
    failed_model: str | None = None

    def subjects(self) -> list[Subject]:
        """All the experience that routing this question reads."""
        subjects = [FIRST_ANSWERS, SENTINEL, Subject(Topic.TASK, self.task)]
        if self.failed_model is not None:
            subjects += [RETRIES, Subject(Topic.RETRIES_AFTER, self.failed_model)]
        return subjects


@dataclass(frozen=True, slots=True)
class Estimate:
    model: str
    clean_rate: float
    verdicts: float
    cost_penalty: float
    draw: float


@dataclass(frozen=True, slots=True)
class ModelPick:
    model: str
    reason: RouteReason
    estimates: tuple[Estimate, ...]

    def preferring(self, model: str | None, reason: RouteReason) -> "ModelPick":
        """Overrides the draw with a model that has a prior claim, if it is still eligible."""
        if model and any(estimate.model == model for estimate in self.estimates):
            return ModelPick(model, reason, self.estimates)
        return self


@dataclass(frozen=True, slots=True)
class _Belief:
    seen: ReplyTally
    prior: float
    weight: float

    @property
    def rate(self) -> float:
        return self.seen.rate(self.prior, self.weight)

    def draw(self, chance: random.Random) -> float:
        evidence = (self.seen.total + self.weight) * SHARPNESS
        rate = min(max(self.rate, 0.001), 0.999)
        return chance.betavariate(rate * evidence, (1 - rate) * evidence)


def route(
    question: RoutingQuestion,
    candidates: Sequence[Model],
    experience: Experience,
    chance: random.Random,
    cost_weight: float = 0.0,
) -> ModelPick:
    """Picks one of the candidates, of which there must be at least one."""
    beliefs = {m.name: _first_answer(experience, question.task, m.name) for m in candidates}
    if question.failed_model is not None:
        beliefs = _retries(experience, question.failed_model, beliefs)

    dearest = max(model.cost for model in candidates)
    estimates = []
    for model in candidates:
        belief = beliefs[model.name]
        penalty = cost_weight * model.cost / dearest if dearest else 0.0
        draw = belief.draw(chance) - penalty
        estimates.append(Estimate(model.name, belief.rate, belief.seen.total, penalty, draw))
    estimates.sort(key=lambda estimate: -estimate.draw)
    return ModelPick(estimates[0].model, _explain(estimates), tuple(estimates))


def _first_answer(experience: Experience, task: str, model: str) -> _Belief:
    pooled = experience.tally(FIRST_ANSWERS, model).rate(UNTRIED_RATE, UNTRIED_WEIGHT)
    return _Belief(experience.tally(Subject(Topic.TASK, task), model), pooled, POOLED_WEIGHT)


def _retries(
    experience: Experience, failed_model: str, first_answers: dict[str, _Belief]
) -> dict[str, _Belief]:
    typical = fmean(belief.rate for belief in first_answers.values())
    beliefs = {}
    for model, first_answer in first_answers.items():
        kind = retry_kind(model, failed_model)
        rescues = experience.tally(RETRIES, kind).rate(UNTRIED_RETRY_RATE[kind], POOLED_WEIGHT)
        prior = min(rescues * first_answer.rate / typical, UNTRIED_RATE)
        seen = experience.tally(Subject(Topic.RETRIES_AFTER, failed_model), model)
        beliefs[model] = _Belief(seen, prior, RETRY_WEIGHT)
    return beliefs


def _explain(estimates: Sequence[Estimate]) -> RouteReason:
    if len(estimates) == 1:
        return RouteReason.ONLY_CANDIDATE
    winner, *others = (estimate.clean_rate - estimate.cost_penalty for estimate in estimates)
    return RouteReason.BEST if winner >= max(others) else RouteReason.EXPLORING
