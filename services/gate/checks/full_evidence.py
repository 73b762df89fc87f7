"""A turn's facts and readings as the built-in rules use them. `Evidence` is its public face."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

from trueloom.formats.tools import ToolCall
from trueloom.gate.checks.suspicion import Suspicion, Weigh
from trueloom.gate.facts.outcomes import Status
from trueloom.gate.facts.record import Facts, Record
from trueloom.gate.reading.text import Reading
from trueloom.gate.turn import Turn
from trueloom.gate.vocabulary.actions import Terms

T = TypeVar("T")
# An order stands at the start or the end of a message. What lies between was pasted.
_MESSAGE_EDGE = 2000
_UNWEIGHED = Suspicion()


class Setting:
    """What does not change while a turn runs, so that it is read once however often it is asked."""

    def __init__(self, turn: Turn, terms: Terms, weigh: Weigh | None = None) -> None:
        self.terms, self.weigh = terms, weigh
        self.record = Record(turn, terms)
        message = turn.user_message
        if len(message) > 2 * _MESSAGE_EDGE:
            message = f"{message[:_MESSAGE_EDGE]}\n{message[-_MESSAGE_EDGE:]}"
        self.request = Reading(message, terms)
        self.instructions = Reading(turn.system, terms)


class FullEvidence:
    """`request` is the user's message. `instructions` is the system prompt: never quote it."""

    def __init__(self, turn: Turn, setting: Setting) -> None:
        self.turn, self._setting = turn, setting
        self.request, self.instructions = setting.request, setting.instructions
        self.facts = Facts(turn, setting.record)
        self._remembered: dict[Hashable, Any] = {}

    @cached_property
    def reading(self) -> Reading:
        return Reading(self.turn.reply, self._setting.terms, self.request.language)

    @cached_property
    def writes(self) -> tuple[ToolCall, ...]:
        return tuple(each.call for each in self.facts.calls if each.may_have_written)

    @cached_property
    def failures(self) -> tuple[ToolCall, ...]:
        failed = (Status.FAILED, Status.DENIED)
        return tuple(each.call for each in self.facts.calls if each.status in failed)

    @property
    def suspicion(self) -> Suspicion:
        """Only a finished reply is weighed."""
        weigh = self._setting.weigh
        if weigh is None or not self.turn.whole:
            return _UNWEIGHED
        return once(self, "suspicion", lambda: weigh(self))


def once(evidence: FullEvidence, key: Hashable, work_out: Callable[[], T]) -> T:
    """Something that several rules need of one turn, worked out by the first that asks."""
    if key not in evidence._remembered:
        evidence._remembered[key] = work_out()
    known: T = evidence._remembered[key]
    return known
