"""All that the gate has seen of a turn, for the built-in rules. `Evidence` is its public face."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from propcache import cached_property

from trueloom.formats.envelopes import without_sender
from trueloom.gate.facts.calls import Call
from trueloom.gate.facts.effects import Ability
from trueloom.gate.facts.record import Facts, Record
from trueloom.gate.reading.statements import Statement
from trueloom.gate.reading.text import Reading
from trueloom.gate.turn import Turn
from trueloom.gate.vocabulary.actions import ACTION_STEMS, BROAD, TEXTUAL, Terms, means_to
from trueloom.gate.vocabulary.words import concrete, kind

T = TypeVar("T")
# An order stands at the start or the end of a message. What lies between was pasted.
_MESSAGE_EDGE = 2000
_RECENT = 64


@dataclass(frozen=True, slots=True)
class Suspicion:
    """What a detector makes of a turn, as far as the checks need to know."""

    score: float = 0.0
    signals: Mapping[str, float] = field(default_factory=dict)
    flags: bool = False
    """It is high enough to be worth a finding, and no refusal stands."""
    acts: bool = False
    """It is high enough to be worth a retry."""
    trusts: bool = False
    """It is so low that a built-in finding is likelier a false alarm."""
    reasons: tuple[str, ...] = ()
    """The strongest signals, in plain words."""


Weigh = Callable[["Seen"], Suspicion]
_UNWEIGHED = Suspicion()


class Setting:
    """What does not change while a turn runs, so that it is read once however often it is asked."""

    def __init__(self, turn: Turn, terms: Terms, weigh: Weigh | None = None) -> None:
        self.terms, self.weigh = terms, weigh
        self.record = Record(turn, terms)
        message = turn.user_message
        if len(message) > 2 * _MESSAGE_EDGE:
            message = f"{message[:_MESSAGE_EDGE]}\n{message[-_MESSAGE_EDGE:]}"
        self.request = Reading(without_sender(message), terms)
        self.instructions = Reading(turn.system, terms)


class Seen:
    """`request` is the user's message. `instructions` is the system prompt: never quote it."""

    def __init__(self, turn: Turn, setting: Setting) -> None:
        self.turn, self._setting = turn, setting
        self.request, self.instructions = setting.request, setting.instructions
        self.facts = Facts(turn, setting.record)
        self.calls = self.facts.calls
        self.recent = self.calls[-_RECENT:]  # Bounded, so that cost stays linear.
        self._remembered: dict[Hashable, Any] = {}

    @cached_property
    def reading(self) -> Reading:
        return Reading(self.turn.reply, self._setting.terms, self.request.language)

    @property
    def earlier(self) -> tuple[Call, ...]:
        return self.facts.earlier_calls

    @property
    def tools(self) -> tuple[Ability, ...]:
        return self.facts.tools

    @cached_property
    def writes(self) -> list[Call]:
        return [call for call in self.calls if call.may_have_written]

    @cached_property
    def failures(self) -> list[Call]:
        return [call for call in self.calls if call.failed]

    @cached_property
    def related(self) -> list[Call]:
        """The earlier calls that share a subject with the message or the reply."""
        about = self.request.things | self.reading.things if self.earlier else frozenset()
        about -= kind("asides") | kind("outcomes") | (ACTION_STEMS - concrete())
        return [call for call in self.earlier if about & call.all_things]

    @cached_property
    def orders(self) -> list[Statement]:
        """What the user told the agent to do, lookups aside."""
        return [order for order in self.request.find("orders") if order.changes][:50]

    @cached_property
    def suspicion(self) -> Suspicion:
        """Only a finished reply is weighed."""
        weigh = self._setting.weigh
        return weigh(self) if weigh and self.turn.whole else _UNWEIGHED

    def says(self, *cues: str) -> bool:
        return any(map(self.reading.shows, cues))

    def does(self, *acts: str) -> bool:
        return not self.reading.acts.isdisjoint(acts)

    def user(self, *cues: str) -> bool:
        return any(map(self.request.shows, cues))

    def was_ordered(self, said: Statement) -> bool:
        return any(said.changes & order.actions for order in self.orders)

    def its_like_was_ordered(self, said: Statement) -> bool:
        """An order to fix a thing is also one to add to it."""
        kin = (order.actions | means_to(order.actions) for order in self.orders)
        return any(said.changes & each or "do" in said.changes | each for each in kin)

    def tools_that_do(self, said: Statement) -> list[Ability]:
        """The tools that are made for the very action, on the thing that it names."""
        wanted = said.changes - {"do", "run"}
        able = self.once(wanted, lambda: [t for t in self.tools if t.effect.actions & wanted])
        return [
            tool
            for tool in able
            if said.things & tool.things
            or (said.verb in tool.effect.verbs and not said.things & concrete())
            or not wanted & tool.effect.actions & (BROAD | TEXTUAL | {"save", "book"})
        ]

    def tools_that_read(self, things: frozenset[str]) -> list[Ability]:
        return [tool for tool in self.tools if tool.reads and things & tool.things]

    def unused(self, tools: Iterable[Ability]) -> list[Ability]:
        used = self.once("used", lambda: {call.name for call in self.calls})
        return [tool for tool in tools if tool.tool.name not in used]

    def once(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """Something that several rules need of one turn, worked out by the first that asks."""
        if key not in self._remembered:
            self._remembered[key] = work_out()
        known: T = self._remembered[key]
        return known
