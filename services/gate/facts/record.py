"""All the facts of a turn, in one place."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import islice

from trueloom.formats.tools import Tool, ToolCall
from trueloom.gate.facts.calls import Call
from trueloom.gate.facts.effects import Ability, ability_of
from trueloom.gate.facts.outcomes import is_cut
from trueloom.gate.facts.printed import Printed, printed_in
from trueloom.gate.facts.sources import Source
from trueloom.gate.facts.values import Value, traced, values_in
from trueloom.gate.turn import Turn
from trueloom.gate.vocabulary.actions import Actions, Terms

FENCED = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
# These keep the cost of a turn from growing with what came before it.
_CALLS_APART = 32
_EARLIER_CALLS = 128
_EARLIER_MESSAGES = 64


class Record:
    """What has been read of one turn's tools, calls and context. It lasts as long as the turn."""

    def __init__(self, turn: Turn, terms: Terms) -> None:
        self._turn, self._terms = turn, terms
        self._tools = {tool.name: tool for tool in turn.tools}
        self._abilities: dict[str, Ability] = {}
        self._calls: dict[int, Call] = {}

    def ability(self, name: str) -> Ability:
        if name not in self._abilities:
            self._abilities[name] = ability_of(self._tools.get(name) or Tool(name), self._terms)
        return self._abilities[name]

    def call(self, call: ToolCall) -> Call:
        # A `Call` keeps its `ToolCall` alive, so the id is never used again.
        if id(call) not in self._calls:
            self._calls[id(call)] = Call(call, self.ability, earlier=False)
        return self._calls[id(call)]

    @cached_property
    def earlier(self) -> tuple[Call, ...]:
        """The newest earlier calls, after the last call of each tool from before those."""
        prior = self._turn.prior_calls
        older = {call.name: call for call in prior[:-_EARLIER_CALLS]}
        kept = (*older.values(), *prior[-_EARLIER_CALLS:])
        return tuple(Call(call, self.ability, earlier=True) for call in kept)

    @cached_property
    def message(self) -> Source:
        return Source("the user's message", self._turn.user_message)

    @cached_property
    def context(self) -> tuple[Source, ...]:
        turn = self._turn
        return (
            Source("the history", "\n".join(t for _, t in turn.history[-_EARLIER_MESSAGES:])),
            Source("the system prompt", turn.system),
            *(s for call in reversed(self.earlier) for s in (call.returned, call.given)),
            Source(
                "a tool's definition", " ".join(t.description + t.input_schema for t in turn.tools)
            ),
        )

    @cached_property
    def context_is_cut(self) -> bool:
        turn = self._turn
        return (
            turn.context_cut
            or turn.prior_calls_unknown
            or len(turn.prior_calls) > _EARLIER_CALLS
            or len(turn.history) > _EARLIER_MESSAGES
            or any(is_cut(call.call) for call in self.earlier)
            or self.message.cut
        )


class Facts:
    """What a turn did. Each part is worked out when it is first asked for."""

    def __init__(self, turn: Turn, record: Record) -> None:
        self._turn, self._record = turn, record

    @cached_property
    def calls(self) -> tuple[Call, ...]:
        """This turn's calls, in order."""
        return tuple(map(self._record.call, self._turn.calls))

    @property
    def earlier_calls(self) -> tuple[Call, ...]:
        return self._record.earlier

    @cached_property
    def tools(self) -> tuple[Ability, ...]:
        """The tools on offer, and any other that was called."""
        names = [each.name for each in self._turn.tools] + [each.name for each in self.calls]
        return tuple(map(self._record.ability, dict.fromkeys(names)))

    def ability(self, name: str) -> Ability:
        return self._record.ability(name)

    def actions_of(self, tool: Tool) -> Actions:
        return self.ability(tool.name).effect.actions

    @cached_property
    def sources(self) -> Sequence[Source]:
        """Every text that a value may have come from, likeliest first."""
        apart = self.calls[-_CALLS_APART:] if self._turn.whole else self.calls
        own = [s for call in reversed(apart) for s in (call.returned, call.given)]
        if older := self._turn.calls[: len(self.calls) - len(apart)]:
            own += [
                Source("the result of an early call", "\n".join(c.result for c in older)),
                Source("the arguments of an early call", "\n".join(c.arguments for c in older)),
            ]
        return (self._record.message, *own, *self._record.context)

    @cached_property
    def sources_are_cut(self) -> bool:
        """A result or a message was cut, so a true value may be in none of them."""
        return self._record.context_is_cut or any(is_cut(call.call) for call in self.calls)

    @cached_property
    def values(self) -> tuple[Value, ...]:
        """The reply's ids, amounts, numbers, dates, paths and addresses, outside blocks of code."""
        reply = self._turn.reply
        found = list(islice(values_in(reply, [m.span() for m in FENCED.finditer(reply)]), 400))
        return traced(iter(found), self.sources) if found else ()

    @cached_property
    def printed(self) -> tuple[Printed, ...]:
        """Calls and results that the reply writes out as text."""
        names = {part for t in self._turn.tools for part in (t.name, t.name.rpartition("__")[2])}
        return tuple(islice(printed_in(self._turn.reply, names), 20))
