"""Keeps a command's verb from outweighing its object. Tracking calories is not tracking parcels."""

from trueloom.search.embedder import Vectors
from trueloom.tailor.domain.message import verbs
from trueloom.tailor.domain.search.actions import Command
from trueloom.tailor.domain.search.ranking import ToolRanking
from trueloom.tailor.domain.search.toolbox import Toolbox

# Below these, a tool has only its verb in common with a command. "A fax" says what kind of thing is
# wanted, so it must fit better than "my sofa", which may be one of a tool's things.
_KIND_FITS, _THING_FITS = 0.5, 0.4
_NOUN_CANDIDATES = 20


def drawn_by_verb(toolbox: Toolbox, command: Command) -> list[int]:
    """The tools that a vague verb draws, if none of them knows the command's noun."""
    drawn = toolbox.actions.sharing_verb(command) if command.action in verbs.VAGUE else []
    return [] if any(toolbox.index.knows(number, command.noun) for number in drawn) else drawn


def misfits(
    toolbox: Toolbox, command: Command, whole: Vectors, verb: Vectors, noun: Vectors
) -> list[int]:
    """Those of the drawn tools that have nothing to do with the command's object."""
    drawn = drawn_by_verb(toolbox, command)
    fits = toolbox.index.object_fit(drawn, whole, verb, noun)
    least = _KIND_FITS if command.indefinite else _THING_FITS
    return [number for number, fit in zip(drawn, fits, strict=True) if fit < least]


def noun_first(toolbox: Toolbox, command: Command | None, ranking: ToolRanking) -> ToolRanking:
    """For "list pods", a tool that knows pods beats one that only knows listing."""
    if command is None or not (best := ranking.best(_NOUN_CANDIDATES)):
        return ranking
    knowing = [number for number in best if toolbox.index.knows(number, command.noun)]
    if best[0] in knowing or command.action not in toolbox.actions.of(best[0]):
        return ranking
    able = [number for number in knowing if toolbox.actions.can(number, command)]
    return ranking.led_by(able[0]) if able else ranking
