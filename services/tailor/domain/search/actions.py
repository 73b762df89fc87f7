"""What each tool does, as verbs, and the verb and object of a short command."""

import re
from collections import defaultdict
from dataclasses import dataclass

from trueloom.search.lexical import STOP_WORDS, spell_out, terms
from trueloom.tailor.domain.catalogue import Catalogue
from trueloom.tailor.domain.message import verbs

# Anything may be the name of a file: "read the changelog".
_CONTAINERS = frozenset(terms("file document doc page item record resource task event service"))
# What is sent is the content, and says nothing of the means: "send my apologies".
_DELIVERING = frozenset(terms("send post"))
_NO_NOUNS = frozenset(["one", "ones", "thing", "things", "rest", "latest", "last", "first", "lot"])
_COMMAND = re.compile(
    r"""(?P<verb>[A-Za-z]+(?:\ (?:off|on|up|out))?)(?:\ (?:me|us))?(?:\ for)?(?:\ all(?:\ of)?)?
    (?:\ (?P<article>an?|some|my|our|your|the|this|that|these|those|\d+))?
    (?P<object>(?:\ [a-z]+(?:'s)?){1,3}?)
    (?:\W*$|,|\ (?:to|for|in|on|at|from|with|of|about|by|into|that|and|please|now|today|tonight
    |tomorrow|this|next|off|up)\b)""",
    re.VERBOSE,
)
_LONGEST_COMMAND = 100


@dataclass(frozen=True, slots=True)
class Command:
    verb: str
    article: str
    object: str
    action: str
    """The stem of the verb."""
    noun: str
    """The stem of the object's last word."""

    @property
    def indefinite(self) -> bool:
        return self.article in ("a", "an", "some")


def command_in(request: str) -> Command | None:
    """None unless the object is a common noun. A name, a number or "it" could be anything."""
    match = _COMMAND.match(request) if len(request) <= _LONGEST_COMMAND else None
    if match is None:
        return None
    words = match["object"].split()
    if words[-1] in _NO_NOUNS or not STOP_WORDS.isdisjoint(words):
        return None
    verb, article = match["verb"].lower(), match["article"] or ""
    return Command(verb, article, " ".join(words), verbs.stem_of(verb), verbs.stem_of(words[-1]))


class Actions:
    """A tool's actions are the first verb of its name and the first word of its description."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._actions: list[frozenset[str]] = []
        self._by_action: dict[str, list[int]] = defaultdict(list)
        self._by_word: dict[str, list[int]] = defaultdict(list)
        self._containers: set[int] = set()
        for number, entry in enumerate(catalogue.tools):
            name = terms(spell_out(entry.tool.name))
            opening = terms(entry.tool.description[:40], keep_stop_words=True)[:1]
            actions = frozenset([word for word in name if word in verbs.ALL][:1] + opening)
            self._actions.append(actions)
            for action in actions:
                self._by_action[action].append(number)
            # A search tool takes any object, and so may one that is named by its verb alone.
            if len(name) > 1 and actions.isdisjoint(verbs.SEARCHING):
                for word in actions.union(name):
                    self._by_word[word].append(number)
            if not _CONTAINERS.isdisjoint(name):
                self._containers.add(number)

    def of(self, number: int) -> frozenset[str]:
        return self._actions[number]

    def doing(self, action: str) -> list[int]:
        return self._by_action.get(action, [])

    def sharing_verb(self, command: Command) -> list[int]:
        """The tools that the command's verb would match, whatever its object."""
        tools = self._by_word.get(command.action, [])
        if not command.indefinite and command.action in _DELIVERING:
            return []
        is_particular = command.article.startswith("th")
        return [number for number in tools if not (is_particular and number in self._containers)]

    def can(self, number: int, command: Command) -> bool:
        """Whether the tool has the command's verb. One way of reading is as good as another."""
        own = self._actions[number]
        reads = command.action in verbs.READING and own & verbs.ALL <= verbs.READING
        return reads or command.action in own
