"""Every tool's score for a turn, and the ways of combining several such scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trueloom.tailor.domain.search.abstention import Belief
from trueloom.tailor.domain.search.query import Scores

# A runner-up needs a share of the best tool's evidence, and a larger one if its own is faint.
_RUNNER_UP, _FAINT_RUNNER_UP, _FAINT = 0.35, 0.6, 0.2
# Among several requests, one that would be too faint by itself needs only this much evidence.
_AMONG_SEVERAL = 0.16
_NUDGE = 0.01


@dataclass(frozen=True, slots=True)
class ToolRanking:
    """A tool that may not be routed has minus infinity."""

    merit: Scores
    evidence: Scores
    belief: Belief
    named: tuple[int, ...] = ()
    """The tools that the message calls by name."""
    leads: tuple[int, ...] = ()
    """The best tool for each request, if the message makes several."""

    def allows(self, number: int) -> bool:
        return bool(self.merit[number] > -np.inf)

    def best(self, count: int) -> list[int]:
        merit = self.merit
        top = np.argpartition(-merit, count)[:count] if count < len(merit) else range(len(merit))
        return self.in_order([int(number) for number in top])

    def found(self, count: int) -> list[int]:
        """The best tools that are worth a place in the prompt, if any is."""
        if not self.belief.wants_tools:
            return []
        most = float(self.evidence.max())
        least = max(_RUNNER_UP * most, min(_FAINT, _FAINT_RUNNER_UP * most))
        return [number for number in self.best(count) if self.evidence[number] >= least]

    def in_order(self, numbers: Sequence[int]) -> list[int]:
        return sorted(filter(self.allows, numbers), key=lambda n: (-self.merit[n], n))

    def behind(self, leader: "ToolRanking") -> "ToolRanking":
        """This ranking, lowered if need be until the leader's best tool stays best."""
        drop = max(0.0, self.merit.max() - leader.merit.max() + _NUDGE)
        return ToolRanking(self.merit - drop, self.evidence - drop, self.belief)

    def led_by(self, number: int) -> "ToolRanking":
        merit, evidence = self.merit.copy(), self.evidence.copy()
        merit[number], evidence[number] = merit.max() + _NUDGE, evidence.max()
        return replace(self, merit=merit, evidence=evidence)

    def among_several(self) -> "ToolRanking":
        """The ranking of a request whose message is known to need tools."""
        if self.belief is Belief.PROBABLY_NO_TOOL and self.evidence.max() >= _AMONG_SEVERAL:
            return replace(self, belief=Belief.PROBABLY_A_TOOL)
        return self


def strongest(rankings: Sequence[ToolRanking]) -> ToolRanking:
    """Each tool's best score over the rankings that want a tool, or else over all."""
    counted = [ranking for ranking in rankings if ranking.belief.wants_tools] or rankings
    if len(counted) == 1:
        return counted[0]
    return ToolRanking(
        np.max([ranking.merit for ranking in counted], axis=0),
        np.max([ranking.evidence for ranking in counted], axis=0),
        max((ranking.belief for ranking in counted), key=lambda belief: belief.value),
        leads=counted[0].leads,
    )


def shared_out(whole: ToolRanking, requests: Sequence[ToolRanking], *, evenly: bool) -> ToolRanking:
    """Gives each request its best tool. `evenly` gives each its second best too, room allowing."""
    if not whole.belief.wants_tools:
        sure = [request for request in requests if request.belief is Belief.A_TOOL]
        if not sure:
            return whole
        whole = strongest(sure)
    # The clearest request chooses first, and the vaguest is first to get a second tool.
    clearest = sorted(requests, key=lambda request: -request.evidence.max())
    found = [request.among_several().found(len(requests) + 1) for request in clearest]
    leads = _one_each(found, taken=[]) if evenly else [tools[0] for tools in found if tools]
    seconds = _one_each(found[::-1], taken=leads) if evenly else []
    promoted = [*whole.best(1), *leads, *seconds]
    for number in reversed(promoted):
        whole = whole.led_by(number)
    return replace(whole, leads=tuple(leads))


def _one_each(choices: Sequence[Sequence[int]], taken: Sequence[int]) -> list[int]:
    """From each list, the first tool that is still free."""
    chosen: list[int] = []
    for tools in choices:
        chosen += [number for number in tools if number not in (*taken, *chosen)][:1]
    return chosen
