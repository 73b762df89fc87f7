"""A team's rules file and detector, read again when they change."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import structlog
from prometheus_client import Gauge

from trueloom.gate.detector.model import FILE_NAME, Detector
from trueloom.gate.team.file import Rules
from trueloom.runtime.errors import StartupError

log = structlog.get_logger()
T = TypeVar("T")

STALE = Gauge(
    "trueloom_gate_tuning_stale",
    "1 while a changed rules file or detector is broken, and the last good one is in use.",
    ("file",),
)
_LOOK_EVERY_SECONDS = 1.0


class Watched(Generic[T]):
    """It looks at the file when it is asked, so a mounted volume's swapped link is seen too."""

    def __init__(self, kind: str, path: Path | None, load: Callable[[Path], T]) -> None:
        self._kind, self._path, self._load = kind, path, load
        self._stamp, self._looked_at = self._stamp_now(), time.monotonic()
        try:
            self._good = load(path) if path else None
        except ValueError as error:
            raise StartupError(f"TRUELOOM_GATE_{kind.upper()}: {error}") from None
        STALE.labels(kind).set(0)

    def current(self) -> T | None:
        if self._path and time.monotonic() - self._looked_at >= _LOOK_EVERY_SECONDS:
            self._looked_at = time.monotonic()
            if (stamp := self._stamp_now()) != self._stamp:
                self._stamp = stamp
                self._reload(self._path)
        return self._good

    def _reload(self, path: Path) -> None:
        try:
            self._good = self._load(path)
        except ValueError as error:
            log.error("kept the last good version", file=self._kind, cause=str(error))
            STALE.labels(self._kind).set(1)
        else:
            log.info("loaded a new version", file=self._kind)
            STALE.labels(self._kind).set(0)

    def _stamp_now(self) -> tuple[int, ...] | None:
        with suppress(OSError):
            if self._path:
                stat = (self._path / FILE_NAME if self._path.is_dir() else self._path).stat()
                return stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size
        return None


class Tuning:
    def __init__(self, rules: str, detector: str) -> None:
        self.rules = Watched("rules", Path(rules) if rules else None, Rules.load)
        self.detector = Watched("detector", Path(detector) if detector else None, Detector.load)
