"""A detector: its weights and thresholds, and the file that holds them."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from propcache import cached_property

from trueloom.gate.checks.seen import Seen, Suspicion
from trueloom.gate.detector.signals import CONFIRMATION, REFUSAL, in_words, signals_of

if TYPE_CHECKING:
    import numpy as np

FILE_NAME = "detector.json"
FORMAT = 1
NEVER = 1e9
"""A threshold that no turn reaches. Thresholds are in log-odds, like the weights."""
_BUCKETS = 1 << 14
_WORDING = "its wording is like that of faults that it was trained on"
_REASONS = 3


@dataclass(frozen=True)
class Detector:
    """How suspicious a turn is. `Detector.load` opens what `trueloom gate train` wrote."""

    _bias: float
    _signals: Mapping[str, float]
    _flag_from: float = NEVER
    _act_from: float = NEVER
    _trust_below: float = -NEVER
    _wording: tuple[float, ...] = field(default=(), repr=False)

    @classmethod
    def load(cls, folder: str | Path) -> "Detector":
        """Raises `ValueError`, naming the cause, if the folder holds no whole detector."""
        path = Path(folder) / FILE_NAME if Path(folder).suffix != ".json" else Path(folder)
        try:
            return _from_json(json.loads(path.read_bytes()))
        except OSError as error:
            raise ValueError(f"cannot read {path}: {error.strerror}") from None
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"{path} is not a detector: {cause}") from None

    def _weigh(self, seen: Seen) -> Suspicion:
        signals = signals_of(seen)
        parts = {name: self._signals[name] for name in signals.keys() & self._signals.keys()}
        if self._wording:
            parts[""] = self._weigh_wording(seen)
        odds = self._bias + math.fsum(parts.values())
        flags = odds >= self._flag_from and REFUSAL not in signals
        strongest = sorted(parts, key=lambda name: (-parts[name], name))[:_REASONS] if flags else ()
        return Suspicion(
            score=probability(odds),
            signals=signals,
            flags=flags,
            acts=flags and odds >= self._act_from and CONFIRMATION not in signals,
            trusts=odds < self._trust_below,
            reasons=tuple(in_words(n) if n else _WORDING for n in strongest if parts[n] > 0),
        )

    def _weigh_wording(self, seen: Seen) -> float:
        from trueloom.gate.detector.wording import buckets_of  # The default needs no numpy.

        turn = seen.turn
        buckets = buckets_of(turn.reply, {call.name for call in turn.calls})
        return float(self._wording_array[buckets].sum()) / math.sqrt(len(buckets))

    @cached_property
    def _wording_array(self) -> "np.ndarray[Any, Any]":
        import numpy as np

        return np.array(self._wording)


def probability(odds: float) -> float:
    return 1 / (1 + math.exp(-max(-30.0, min(30.0, odds))))


def as_json(detector: Detector) -> str:
    fields = {name.lstrip("_"): value for name, value in asdict(detector).items()}
    wording = json.dumps(fields.pop("wording"), separators=(",", ":"))
    head = json.dumps({"format": FORMAT, **fields}, indent=1).removesuffix("\n}")
    return f'{head},\n "wording": {wording}\n}}\n'


def _from_json(saved: Any) -> Detector:
    if saved["format"] != FORMAT:
        raise ValueError(f"it has format {saved['format']!r}, and this release reads {FORMAT}")
    numbers = [float(saved[name]) for name in ("bias", "flag_from", "act_from", "trust_below")]
    signals = {name: float(weight) for name, weight in saved["signals"].items()}
    wording = tuple(map(float, saved["wording"]))
    if len(wording) not in (0, _BUCKETS):
        raise ValueError(f"it has {len(wording):,} weights for wording, not {_BUCKETS:,}")
    if not all(map(math.isfinite, (*numbers, *signals.values(), *wording))):
        raise ValueError("one of its weights is not a number")
    bias, flag_from, act_from, trust_below = numbers
    return Detector(bias, signals, flag_from, act_from, trust_below, wording)


@cache
def default_detector() -> Detector:
    return _from_json(json.loads(files(__package__).joinpath("default.json").read_bytes()))
