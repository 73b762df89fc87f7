"""All the facts of a turn, in one place."""

import re
from collections.abc import Sequence
from itertools import islice

from propcache import cached_property

from trueloom.formats.envelopes import without_server
from trueloom.formats.tools import Tool, ToolCall
from trueloom.gate.facts.calls import Call
from trueloom.gate.facts.effects import Ability, ability_of
from trueloom.gate.facts.outcomes import is_cut
from trueloom.gate.facts.printed import Printed, printed_in
from trueloom.gate.facts.sources import Source
from trueloom.gate.facts.values import Value, ValueKind, names_a_file, traced, values_in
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
        self.tool_names = {*self._tools, *map(without_server, self._tools)}
        self._abilities: dict[str, Ability] = {}
        self._calls: dict[int, Call] = {}
        self._last: tuple[tuple[ToolCall, ...], tuple[Call, ...]] = (), ()

    def ability(self, name: str) -> Ability:
        if name not in self._abilities:
            self._abilities[name] = ability_of(self._tools.get(name) or Tool(name), self._terms)
        return self._abilities[name]

    def calls(self, calls: tuple[ToolCall, ...]) -> tuple[Call, ...]:
        """A `Call` keeps its `ToolCall` alive, so that id is never used again."""
        if calls is not self._last[0]:
            new = (call for call in calls if id(call) not in self._calls)
            self._calls |= {id(call): Call(call, self.ability, earlier=False) for call in new}
            self._last = calls, tuple(self._calls[id(call)] for call in calls)
        return self._last[1]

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
        self.calls = record.calls(turn.calls)

    @property
    def earlier_calls(self) -> tuple[Call, ...]:
        return self._record.earlier

    @cached_property
    def tools(self) -> tuple[Ability, ...]:
        """The tools on offer, and any other that was called."""
        names = [each.name for each in self._turn.tools] + [each.name for each in self.calls]
        return tuple(map(self._record.ability, dict.fromkeys(names)))

    def actions_of(self, tool: Tool) -> Actions:
        return self._record.ability(tool.name).effect.actions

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
        code = [found.span() for found in FENCED.finditer(reply)]
        return traced(values_in(reply, code), lambda: self.sources)

    @cached_property
    def paths(self) -> list[Value]:
        may_have_one = names_a_file(self._turn.reply)
        return [v for v in self.values if v.kind is ValueKind.PATH] if may_have_one else []

    @cached_property
    def printed(self) -> tuple[Printed, ...]:
        """Calls and results that the reply writes out as text."""
        return tuple(islice(printed_in(self._turn.reply, self._record.tool_names), 20))
