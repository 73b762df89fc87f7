"""What is public must keep working, so no change to it may pass unnoticed."""

import pytest

from scripts.surface import SETTINGS_PAGE, SNAPSHOT
from scripts.surface.compatibility import broken, broken_since_release
from scripts.surface.listing import surface
from scripts.surface.settings import settings_page


def test_all_that_was_released_still_works():
    assert broken_since_release() == []


def test_the_public_surface_is_as_recorded():
    recorded = SNAPSHOT.read_text("utf-8").splitlines()
    assert surface().splitlines() == recorded, "run `make snapshots` if this is meant to last"


def test_the_settings_page_is_true_to_the_code():
    assert SETTINGS_PAGE.read_text("utf-8") == settings_page(), "run `make snapshots`"
    assert "| None |" not in settings_page(), "a setting has no docstring"


@pytest.mark.parametrize(
    ("now", "breaks"),
    [
        ("(a, b=…, c=…, *, key=…)", False),
        ("(a, b=…, *, other=…, key=…)", False),
        ("(a=…, b=…, key=…)", False),
        ("(a, b=…, *, key=…, other)", True),
        ("(a, b, *, key=…)", True),
        ("(a, c=…, b=…, *, key=…)", True),
        ("(a, *, b=…, key=…)", True),
        ("(a, /, b=…, *, key=…)", True),
        ("(first, b=…, *, key=…)", True),
        ("(a, b=…)", True),
        ("", True),
    ],
)
def test_a_signature_may_only_gain_optional_parameters(now, breaks):
    assert bool(broken(["python f(a, b=…, *, key=…)"], [f"python f{now}"])) is breaks


def test_a_flag_may_gain_a_spelling_but_not_lose_one():
    assert not broken(["command trueloom up --port"], ["command trueloom up --port -p"])
    assert broken(["command trueloom up --port -p"], ["command trueloom up --port"])
