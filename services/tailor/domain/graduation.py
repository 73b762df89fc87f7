"""Decides when a word has earned a lane, and when it has lost it.

Each reported turn leaves one sighting for each of its words: which tools that turn used. A word's
latest sightings are all that is judged, so a lane follows its word when usage drifts.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from trueloom.search.lexical import terms
from trueloom.tailor.domain.lanes import LEARNED_PREFIX, Lane, LaneKind

USES, CONVERSATIONS = 5, 3
LATEST_SIGHTINGS = 20
# The gap between these keeps a lane from flapping.
_PRECISION_TO_LEARN, _PRECISION_TO_KEEP = 0.8, 0.6
_MOST_WORDS = 24

# The words of any request. One tool may have had them to itself so far, but not for long.
_GENERIC = frozenset(
    terms(
        """add ask best change check create current day detail find get give go good help hello
        information know last latest let like list look make need new next one provide quick
        really right run see send set show something specific start take tell thanks thing time
        today tomorrow try update use want way week work yes yesterday"""
    )
)


@dataclass(frozen=True, slots=True)
class Sighting:
    conversation_id: str
    used: tuple[str, ...]
    actor_id: str = ""


def lane_id(term: str) -> str:
    """A digest, so that the log and the block on a deleted lane hold no word of a turn."""
    return LEARNED_PREFIX + hashlib.sha256(term.encode()).hexdigest()[:12]


def candidate_words(message: str) -> dict[str, str]:
    """The words that could become triggers, by the id of the lane that each would have."""
    found: dict[str, str] = {}
    for word in re.findall(r"[^\W_]+", message):
        stems = terms(word)
        unspaced = len(stems) > 1 and len(stems[0]) == 1 and not word.isascii()
        if unspaced:
            found |= {lane_id(pair): pair for pair in stems if len(pair) == 2}
        elif stems and len(word) >= 3 and word.isalpha() and stems[-1] not in _GENERIC:
            found.setdefault(lane_id(stems[-1]), word.lower())
    return dict(list(found.items())[:_MOST_WORDS])


def earned_tools(sightings: Sequence[Sighting]) -> tuple[str, ...]:
    uses = Counter(alias for sighting in sightings for alias in sighting.used)
    return tuple(
        alias
        for alias, count in sorted(uses.items())
        if count >= max(USES, _PRECISION_TO_LEARN * len(sightings))
        and len({s.conversation_id for s in sightings if alias in s.used}) >= CONVERSATIONS
    )


def reviewed(lane: Lane, sightings: Sequence[Sighting]) -> Lane:
    """A learned lane as its latest sightings leave it: kept, demoted, restored or re-aimed."""
    if earned := earned_tools(sightings):
        return replace(lane, tools=earned, demoted=False)
    right = sum(not set(lane.tools).isdisjoint(sighting.used) for sighting in sightings)
    if len(sightings) >= USES and right < _PRECISION_TO_KEEP * len(sightings):
        return replace(lane, demoted=True)
    return lane


def graduate(
    words: Mapping[str, str],
    sightings: Mapping[str, Sequence[Sighting]],
    known: Mapping[str, Lane | None],
    commonness: Callable[[str], int],
) -> list[Lane]:
    """The lanes that one turn's words change or add. In `known`, None is a deleted lane.

    A turn adds one lane at most, and none if a lane already covers it. Otherwise a sentence that
    users repeat would make a lane of its every word.
    """
    learned = [lane for lane in known.values() if lane and lane.kind is LaneKind.LEARNED]
    current = [reviewed(lane, sightings.get(lane.id, ())) for lane in learned]
    covered = {alias for lane in current if not lane.demoted for alias in lane.tools}
    earned = [
        Lane(key, (word,), tools, kind=LaneKind.LEARNED)
        for key, word in words.items()
        if key not in known
        and (tools := earned_tools(sightings.get(key, ())))
        and not covered.issuperset(tools)
    ]
    earned.sort(
        key=lambda lane: (
            -len(sightings[lane.id]),
            commonness(lane.triggers[0]),
            -len(lane.triggers[0]),
        )
    )
    return [lane for lane in current if lane not in learned] + earned[:1]
