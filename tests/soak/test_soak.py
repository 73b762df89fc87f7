"""A short `make soak`, and proof that its checks can fail."""

import copy
from dataclasses import replace

import pytest

from tests.soak.run import run_soak

# Its first three victims are those with the most to lose.
SEED = 19


@pytest.fixture(scope="module")
def soak(tmp_path_factory):
    return run_soak(
        tmp_path_factory.mktemp("soak"), seed=SEED, operations=1000, kills=3, seconds=240
    )


def broken(soak, **stored):
    damaged = copy.copy(soak)
    damaged.stored = replace(soak.stored, **stored)
    return {check for check, faults in damaged.faults().items() if faults}


def test_every_promise_holds_under_kills(soak):
    assert {check: faults for check, faults in soak.faults().items() if faults} == {}
    assert set(soak.killed) == {"postgres", "retry", "recall"}
    for history in soak.histories:
        assert {"outage", "SCHEDULED", "CAPPED", "ERASED"} <= history.seen.keys()
        assert history.begins


def test_each_check_notices_the_damage_that_it_is_for(soak):
    stored, history = soak.stored, soak.histories[0]
    assert broken(soak, words=set()) == {"no_acknowledged_write_is_lost"}
    assert broken(soak, tickets=[]) == {"no_acknowledged_write_is_lost"}
    assert broken(soak, words=stored.words | history.owners.keys()) == {"no_erased_word_is_back"}
    assert broken(soak, retries=stored.retries * 2) == {"no_retry_is_answered_twice"}
    assert broken(soak, tickets=stored.tickets * 2) == {"no_cap_is_broken"}
