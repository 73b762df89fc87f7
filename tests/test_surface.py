"""What is public must keep working, so no change to it may pass unnoticed."""

from scripts.surface import SETTINGS_PAGE, SNAPSHOT, settings_page, surface


def test_the_public_surface_is_as_recorded():
    recorded, current = SNAPSHOT.read_text("utf-8").splitlines(), surface().splitlines()
    gone = [line for line in recorded if line not in current]
    assert not gone, "these were released; only a change that adds to one may be recorded"
    assert current == recorded, "run `make snapshots` if this addition is meant to last"


def test_the_settings_page_is_true_to_the_code():
    assert SETTINGS_PAGE.read_text("utf-8") == settings_page(), "run `make snapshots`"
    assert "| None |" not in settings_page(), "a setting has no docstring"
