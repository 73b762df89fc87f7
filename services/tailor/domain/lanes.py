"""Lanes: trigger words that lead straight to a family of tools, or to an intent."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from trueloom.search.lexical import spell_out, terms
from trueloom.tailor.domain.catalogue import Catalogue

LEARNED_PREFIX = "learned-"


class LaneKind(StrEnum):
    AUTHORED = "authored"
    SHIPPED = "shipped"
    LEARNED = "learned"


@dataclass(frozen=True, slots=True)
class Lane:
    id: str
    triggers: tuple[str, ...]
    tools: tuple[str, ...] = ()
    intent: str = ""
    kind: LaneKind = LaneKind.AUTHORED
    demoted: bool = False


SHIPPED_LANES = (
    Lane(
        "calendar",
        ("calendar", "meeting with", "my meetings", "appointment", "my schedule", "my agenda",
         "reschedule", "am I free", "am I busy"),
        ("*calendar*", "*appointment*", "*create*meeting*", "*schedule*meeting*", "*freebusy*"),
        kind=LaneKind.SHIPPED,
    ),
    Lane(
        "mail",
        ("email", "e-mail", "inbox", "mailbox", "my mail", "gmail"),
        ("*email*", "*gmail*", "mail*", "*_mail*", "*inbox*"),
        kind=LaneKind.SHIPPED,
    ),
    Lane(
        "pricing",
        ("price", "how much does", "how much is", "cost of"),
        ("*pricing*", "get_price", "get_prices", "*price_list*", "*product_price*"),
        kind=LaneKind.SHIPPED,
    ),
    Lane(
        "recall",
        ("what did I tell you", "what have I told you", "what did I say about",
         "what do you remember", "what do you know about me", "what have you recorded",
         "show my notes", "list my notes"),
        intent="recall",
        kind=LaneKind.SHIPPED,
    ),
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Hit:
    lane: Lane
    trigger: str
    tools: Sequence[int]


def trigger_words(text: str) -> tuple[str, ...]:
    """Lowered first, so that "GitHub" is one word, as "github" is."""
    return tuple(terms(spell_out(text.lower()), keep_stop_words=True))


class LaneMap:
    """Finds the lanes that a text fires, in time that does not grow with their number."""

    def __init__(self, lanes: Iterable[Lane], catalogue: Catalogue) -> None:
        self._by_first_word: dict[str, list[tuple[tuple[str, ...], Hit]]] = defaultdict(list)
        for lane in lanes:
            family = _family(lane, catalogue)
            if lane.demoted or not (family or lane.intent):
                continue
            for trigger in lane.triggers:
                if phrase := trigger_words(trigger):
                    self._by_first_word[phrase[0]].append((phrase, Hit(lane, trigger, family)))

    def fired_by(self, text: str) -> list[Hit]:
        words = trigger_words(text)
        hits: dict[str, Hit] = {}
        for start, word in enumerate(words):
            for phrase, hit in self._by_first_word.get(word, ()):
                if words[start : start + len(phrase)] == phrase:
                    hits.setdefault(hit.lane.id, hit)
        return list(hits.values())


def _family(lane: Lane, catalogue: Catalogue) -> list[int]:
    if lane.kind is LaneKind.LEARNED:  # It holds aliases, and one may also be another tool's name.
        return [catalogue.by_alias[alias] for alias in lane.tools if alias in catalogue.by_alias]
    return sorted({number for pattern in lane.tools for number in catalogue.matching(pattern)})
