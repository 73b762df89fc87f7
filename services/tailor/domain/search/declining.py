"""Tells which tools a message has said not to use."""

import re
from collections.abc import Mapping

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
    words = set(terms(wanted))
    needed = {*rest.found(1), *rest.leads}
    declined: set[int] = set()
    for act, ranking in acts.items():
        if named := toolbox.mentions.tools_in(act):
            declined.update(*named)
            continue
        actions = {verbs.stem_of(word) for word in _VERBS.findall(act)} & verbs.ALL
        best = ranking.found(1)
        if not actions:
            # "Not the flight" declines a thing, whatever would be done to it.
            best = [n for n in ranking.found(_MOST) if _is_about(toolbox, n, act, words)] or best
        for number in {*best, *(n for action in actions for n in toolbox.actions.doing(action))}:
            own = toolbox.actions.of(number)
            if not own & actions:
                # It matches only by meaning, which is weaker than a request for it.
                spared = number in needed or bool(own & verbs.STOPPING and not own & words)
            else:
                # "Don't cancel the order, cancel the plan" leaves the other cancelling tools.
                spared = bool(own & words) and (number in needed or number not in best)
            if not spared:
                declined.add(number)
    return declined.difference(*toolbox.mentions.tools_in(wanted))


def _is_about(toolbox: Toolbox, number: int, act: str, wanted_words: set[str]) -> bool:
    name = terms(toolbox.catalogue.tools[number].tool.name)
    return not (set(terms(act)) - wanted_words).isdisjoint(name)
