"""The public surface: what it holds today, and whether each release's part of it still works.

The protos are not listed: `buf breaking` holds them. Nor are the SQL views' columns and the keys
of `--json` rows, which take a running suite and are spelled out in their tests.
"""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SNAPSHOT = ROOT / "tests/surface.txt"
SETTINGS_PAGE = ROOT / "docs/settings.md"
RELEASES = ROOT / "tests/system/upgrade/releases"
