"""Tells which tools a message has said not to use."""

import re
from collections.abc import Iterator, Mapping

from trueloom.search.lexical import terms
from trueloom.tailor.domain.message import verbs
from trueloom.tailor.domain.search.ranking import ToolRanking
from trueloom.tailor.domain.search.toolbox import Toolbox

# The first word, and any that is joined to it: "cancel or refund it".
_VERBS = re.compile(r"(?:^|\bn?or )(\w+)")
_MOST = 5


def declined_tools(
    toolbox: Toolbox, acts: Mapping[str, ToolRanking], wanted: str, rest: ToolRanking
) -> set[int]:
    """`acts` ranks each declined clause, and `rest` what is left of the message, `wanted`."""
    words, needed = set(terms(wanted)), {*rest.found(1), *rest.leads}
    declined: set[int] = set()
    for act, ranking in acts.items():
        if named := toolbox.mentions.tools_in(act):
            declined.update(*named)
        else:
            declined.update(_declined_by(toolbox, act, ranking, words, needed))
    return declined.difference(*toolbox.mentions.tools_in(wanted))


def _declined_by(
    toolbox: Toolbox, act: str, ranking: ToolRanking, wanted_words: set[str], needed: set[int]
) -> Iterator[int]:
    # "Don't get me wrong" and "don't use jargon" are about no tool that gets or uses something.
    actions = {verbs.stem_of(word) for word in _VERBS.findall(act)} & verbs.CHANGING
    best = ranking.found(1)
    if not actions:
        # "Not the flight" declines a thing, whatever would be done to it.
        best = [n for n in ranking.found(_MOST) if _is_about(toolbox, n, act, wanted_words)] or best
    for number in {*best, *(n for action in actions for n in toolbox.actions.doing(action))}:
        own = toolbox.actions.of(number)
        if own & actions:
            # "Don't cancel the order, cancel the plan" leaves the other cancelling tools.
            spared = bool(own & wanted_words) and (number in needed or number not in best)
        else:
            # It matches only by meaning, which is weaker than a request for it.
            spared = number in needed or bool(own & verbs.STOPPING and not own & wanted_words)
        if not spared:
            yield number


def _is_about(toolbox: Toolbox, number: int, act: str, wanted_words: set[str]) -> bool:
    things = set(terms(act)) - wanted_words - verbs.READING
    return not things.isdisjoint(terms(toolbox.catalogue.tools[number].tool.name))
