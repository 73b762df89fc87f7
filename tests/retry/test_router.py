"""The router on made-up models whose true rates are known."""

import random
from collections import Counter

import pytest

from trueloom.retry.domain.experience import FIRST_ANSWERS, Experience, Lesson
from trueloom.retry.domain.policy import Model, RetryPolicy
from trueloom.retry.domain.router import RouteReason, RoutingQuestion, route
from trueloom.retry.domain.tasks import task_of

CHAT = RoutingQuestion("chat")


class World:
    def __init__(self):
        self.experience, self.chance = Experience(), random.Random(7)

    def shares(self, rates, turns, question=CHAT, costs=None, cost_weight=0.0):
        """Plays `turns` turns, and returns each model's share of the last half of them."""
        models, picks = [Model(name, (costs or {}).get(name, 0)) for name in rates], []
        for _ in range(turns):
            model = route(question, models, self.experience, self.chance, cost_weight).model
            clean = self.chance.random() < rates[model]
            self.experience.learn(Lesson(question.task, model, clean, question.failed_model))
            picks.append(model)
        late = picks[turns // 2 :]
        return {model: Counter(late)[model] / len(late) for model in rates}


def test_traffic_leaves_a_model_that_turns_bad_and_returns_when_it_recovers():
    world, well = World(), {"best": 0.95, "fair": 0.75, "poor": 0.5}

    assert world.shares(well, 1000)["best"] > 0.9
    assert world.shares(well | {"best": 0.2}, 400)["best"] < 0.1
    assert world.shares(well, 3000)["best"] > 0.8


def test_a_model_that_always_fails_is_still_tried_now_and_then():
    assert 0 < World().shares({"good": 0.8, "broken": 0.0}, 6000)["broken"] < 0.02


def test_a_model_added_late_wins_the_traffic_if_it_is_better():
    world = World()
    world.shares({"old": 0.8}, 1000)
    assert world.shares({"old": 0.8, "new": 0.97}, 1000)["new"] > 0.8


def test_each_task_finds_its_own_best_model():
    world = World()
    for _ in range(10):
        coding = world.shares({"a": 0.95, "b": 0.5}, 40, RoutingQuestion("code"))
        writing = world.shares({"a": 0.5, "b": 0.95}, 40, RoutingQuestion("writing"))
    assert coding["a"] > 0.8 < writing["b"]


def test_a_new_task_starts_from_what_other_tasks_showed():
    world = World()
    for model, clean in [("a", True), ("b", False)] * 20:
        world.experience.learn(Lesson("chat", model, clean))

    picked = route(
        RoutingQuestion("unseen"), [Model("a"), Model("b")], world.experience, world.chance
    )
    assert (picked.model, picked.reason) == ("a", RouteReason.BEST)
    assert picked.estimates[0].verdicts == 0


@pytest.mark.parametrize(("rates", "better"), [((0.9, 0.3), "same"), ((0.1, 0.6), "other")])
def test_it_learns_whether_asking_the_same_model_again_helps(rates, better):
    rates = dict(zip(("same", "other"), rates, strict=True))
    assert World().shares(rates, 1000, RoutingQuestion("chat", failed_model="same"))[better] > 0.8


def test_a_cost_weight_trades_a_little_quality_for_price():
    rates, costs = {"dear": 0.95, "cheap": 0.8}, {"dear": 10, "cheap": 1}

    assert World().shares(rates, 1000, costs=costs)["dear"] > 0.8
    assert World().shares(rates, 1000, costs=costs, cost_weight=0.4)["cheap"] > 0.8


def test_a_candidate_with_no_listed_price_is_not_taken_for_free():
    policy = RetryPolicy(models=(Model("dear", 10), Model("cheap", 1)))
    assert policy.eligible(private=False, candidates=["unlisted"]) == [Model("unlisted", 10)]


def test_lessons_folded_together_come_to_the_same_as_one_by_one():
    chance, together, apart = random.Random(7), Experience(), Experience()
    lessons = [Lesson("chat", chance.choice("abc"), chance.random() < 0.7) for _ in range(300)]
    for lesson in lessons:
        apart.learn(lesson)
    together.learn(*lessons[:100])
    together.learn(*lessons[100:])

    for model in "abc":
        expected = pytest.approx(apart.tally(FIRST_ANSWERS, model))
        assert together.tally(FIRST_ANSWERS, model) == expected


def test_models_that_are_gone_fade_out_of_memory():
    experience = Experience()
    for model in ["gone"] + ["current"] * 2000:
        experience.learn(Lesson("chat", model, clean=True))
    assert list(experience.subjects[FIRST_ANSWERS]) == ["current"]


@pytest.mark.parametrize(
    ("message", "task"),
    [
        ("Write a Python script that renames files", "code"),
        ("Please cancel my order and show the receipt", "action"),
        ("What did I order?", "lookup"),
        ("Summarize this thread", "writing"),
        ("谢谢", "general"),
    ],
)
def test_a_task_is_derived_from_the_message(message, task):
    assert task_of(message) == task
