"""Rewrites the snapshot and the settings page, unless something that was released is broken."""

import sys

from scripts.surface import SETTINGS_PAGE, SNAPSHOT
from scripts.surface.compatibility import broken_since_release
from scripts.surface.listing import surface
from scripts.surface.settings import settings_page

if broken := broken_since_release():
    sys.exit("\n".join(["These were released, and must keep working:", *broken]))
SNAPSHOT.write_text(surface(), "utf-8")
SETTINGS_PAGE.write_text(settings_page(), "utf-8")
