"""Search on made-up vectors, where the right answers are known by construction."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trueloom.formats.tools import Tool
from trueloom.search.embedder import unit_length
from trueloom.tailor.domain.catalogue import Catalogue, CatalogueTool
from trueloom.tailor.domain.message.parts import HistoryMessage, parts_of
from trueloom.tailor.domain.search.query import Query
from trueloom.tailor.domain.search.smalltalk import REFERENCE_TEXTS, SmallTalk
from trueloom.tailor.domain.search.toolbox import Bias, StoredExample, Toolbox


class World:
    """Ten tools. A message is some of one tool's direction, some of a shared style, and noise."""

    def __init__(self):
        self._random = np.random.default_rng(0)
        self._tools, self._style = self._noise(10), self._noise(1)[0]
        self._small_talk = SmallTalk(self._noise(len(REFERENCE_TEXTS)))

    def _noise(self, count):
        return unit_length(self._random.normal(size=(count, 384)).astype(np.float32))

    def message(self, tool, strength, style=0.0):
        return unit_length(strength * self._tools[tool] + style * self._style + self._noise(1)[0])

    def toolbox(self, examples=()):
        catalogue = Catalogue(CatalogueTool(Tool(f"t{n}"), alias=f"t{n}") for n in range(10))
        return Toolbox(catalogue, self._tools, self._small_talk, examples)


@pytest.fixture
def world():
    return World()


def share_routed(toolbox, vectors):
    return np.mean([bool(toolbox.rank(Query.of("", v), Bias()).found(5)) for v in vectors])


def test_a_tenants_examples_move_the_floor(world):
    needed, needless = ([world.message(n % 10, s) for n in range(200)] for s in (1.2, 0.4))
    examples = [StoredExample("", (f"t{n % 10}",), vector) for n, vector in enumerate(needed[:100])]
    examples += [StoredExample("", (), vector) for vector in needless[:100]]
    assert share_routed(world.toolbox(), needless[100:]) > 0.9
    calibrated = world.toolbox(examples)
    assert share_routed(calibrated, needless[100:]) < 0.1
    assert share_routed(calibrated, needed[100:]) > 0.9


def test_a_tool_without_examples_does_not_starve(world):
    taught = [StoredExample("", (f"t{n % 5}",), world.message(n % 5, 0.4, 0.5)) for n in range(50)]
    toolbox = world.toolbox(taught)
    asked = [5 + n % 5 for n in range(100)]
    best = [
        toolbox.rank(Query.of("", world.message(n, 0.4, 0.5)), Bias()).best(1)[0] for n in asked
    ]
    assert np.mean(np.equal(best, asked)) > 0.9


def test_learning_in_place_ranks_as_a_rebuild_does(world):
    examples = [
        StoredExample(f"word{n} please", (f"t{n % 3}",), world.message(n % 3, 1)) for n in range(9)
    ]
    growing, query = world.toolbox(), Query.of("word4", world.message(1, 0.5))
    for example in examples:
        growing.learn([example])
    rebuilt = world.toolbox(examples)
    assert growing.rank(query, Bias()).merit == pytest.approx(
        rebuilt.rank(query, Bias()).merit, abs=1e-5
    )


TEXTS = st.lists(
    st.sampled_from(["yes", "```", "\n", " ", "?", "。", "x" * 700, "ERROR 1", "a b."])
).map("".join)


@given(TEXTS, st.lists(st.builds(HistoryMessage, TEXTS, st.booleans()), max_size=3))
def test_any_turn_is_searched_by_a_few_short_parts(message, history):
    parts = parts_of(message, history)
    assert 1 <= len(parts) <= 8
    assert all(len(part.text) <= 800 for part in parts)


def test_a_long_run_without_spaces_is_read():
    """A pattern that backtracks would hold the event loop for seconds here."""
    assert parts_of("请" * 30_000 + "？")[0].text.endswith("请？")
