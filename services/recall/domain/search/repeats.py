"""Keeps one fact, recorded many times, from taking every place in a result."""

import re
from collections.abc import Iterable

from trueloom.recall.domain.search import dates, guards
from trueloom.recall.domain.search.contenders import Contender

# At this similarity two notes say the same, unless a number, a name or a "not" sets them apart.
_SAME = 0.93
# At this one they do if the second has no word that the first lacks.
_NEARLY_THE_SAME = 0.88
_COUNTS_OCCASIONS = re.compile(
    r"\bhow (?:often|many times)\b|\b(?:which|what) (?:days|dates)\b", re.I
)


def distinct_first(question: str, contenders: Iterable[Contender], count: int) -> list[Contender]:
    """The first `count` that say something new. Repeats fill only the places that are left."""
    # Each "I went for a run" is an answer of its own to "When did I run?".
    by_occasion = dates.asks_for_time(question) or _COUNTS_OCCASIONS.search(question)
    allowed = count // 2 if by_occasion else 0
    distinct: list[Contender] = []
    series: list[Contender] = []
    repeats: list[Contender] = []
    for contender in contenders:
        is_repeat = any(_repeats(contender, earlier) for earlier in distinct)
        allowed -= is_repeat
        if is_repeat and allowed < 0:
            repeats.append(contender)
        elif _fills_a_series(contender, distinct, count):
            series.append(contender)
        elif series and not contender.held:
            break
        else:
            distinct.append(contender)
        if len(distinct) == count:
            break
    return (distinct + series + repeats)[:count]


def _fills_a_series(one: Contender, earlier: list[Contender], count: int) -> bool:
    """Notes that differ only in a number all count, but leave a fifth of the places to others."""
    most = count * 4 // 5
    return len(earlier) >= most and sum(one.likeness(other) >= _SAME for other in earlier) >= most


def _repeats(one: Contender, earlier: Contender) -> bool:
    if one.author != earlier.author or not one.alone:  # A turn's sense depends on its neighbours.
        return False
    if one.text == earlier.text:
        return True
    likeness = one.likeness(earlier)
    if likeness < _NEARLY_THE_SAME:
        return False
    added, dropped = (
        a.traits.content - b.traits.content for a, b in ((one, earlier), (earlier, one))
    )
    # One word swapped for another is a new value, however alike the two notes look.
    says_no_more = not added or (likeness >= _SAME and not dropped)
    return says_no_more and not guards.difference(one.traits, earlier.traits)
