"""All of a turn but its reply: the request, the tools on offer and the calls that were made."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from trueloom.formats.tools import Tool, ToolCall, ToolOutcome
from trueloom.gate.evidence.abilities import Ability, ability_of, with_shared_reach
from trueloom.gate.evidence.actions import LOOK, Actions
from trueloom.gate.evidence.deeds import Deed, deeds_of
from trueloom.gate.evidence.lazy import lazy
from trueloom.gate.evidence.request import Request
from trueloom.gate.evidence.things import Things
from trueloom.gate.turn import Turn

# Each claim is weighed against each deed, so the cost of a long turn would grow with their product.
_MOST_ALIKE = 32


class Record:
    """Read lazily, and kept from one sentence to the next while no call comes between them."""

    def __init__(self, turn: Turn, earlier: "Record | None" = None) -> None:
        self._turn = turn
        self.has_called = bool(turn.calls)
        self.has_history = bool(turn.prior_calls)
        self.request: Request = Request(turn.user_message)
        self._by_name: dict[str, Ability] = {}
        self._read: dict[tuple[ToolCall, bool], list[Deed]] = {}
        if earlier and (earlier._turn.user_message, earlier._turn.tools) == (
            turn.user_message,
            turn.tools,
        ):
            self.request, self._by_name, self._read = (
                earlier.request,
                earlier._by_name,
                earlier._read,
            )

    def describes(self, turn: Turn) -> bool:
        mine = self._turn
        return (mine.calls, mine.prior_calls, mine.tools, mine.user_message) == (
            turn.calls,
            turn.prior_calls,
            turn.tools,
            turn.user_message,
        )

    @lazy
    def abilities(self) -> list[Ability]:
        return with_shared_reach([ability_of(tool) for tool in self._turn.tools])

    @lazy
    def readers(self) -> list[Ability]:
        return [ability for ability in self.abilities if ability.reads]

    @lazy
    def things_on_offer(self) -> Things:
        return frozenset().union(*[ability.things for ability in self.abilities])

    @lazy
    def deeds(self) -> list[Deed]:
        """What this turn's calls did, in order."""
        return self._deeds(self._turn.calls)

    @lazy
    def prior_deeds(self) -> list[Deed]:
        return self._deeds(self._turn.prior_calls, earlier=True)

    @lazy
    def all_deeds(self) -> list[Deed]:
        return self.prior_deeds + self.deeds

    @lazy
    def acts(self) -> list[Deed]:
        """All the deeds but plain lookups, which are most calls and need not be read for this."""
        prior, calls = (
            [call for call in made if self.ability(call.name).actions != LOOK]
            for made in (self._turn.prior_calls, self._turn.calls)
        )
        return self._deeds(prior, earlier=True) + self._deeds(calls)

    @lazy
    def has_read(self) -> bool:
        # The first lookup that worked will do, and the other calls need not be read.
        made = ((self._turn.calls, False), (self._turn.prior_calls, True))
        deeds = (d for calls, earlier in made for c in calls for d in self._deeds_of(c, earlier))
        return any(deed.reads and not deed.failed for deed in deeds)

    @lazy
    def unused(self) -> list[Ability]:
        """The tools that were never called, or that only failed to act."""
        used = {call.name for call in (*self._turn.prior_calls, *self._turn.calls)}
        used -= {deed.call.name for deed in self.acts if deed.failed}
        used |= {deed.call.name for deed in self.acts if not deed.failed}
        return [ability for ability in self.abilities if ability.tool not in used]

    @lazy
    def writes(self) -> tuple[ToolCall, ...]:
        """This turn's calls that changed something, or may have."""
        return tuple(
            call
            for call in self._turn.calls
            if self.ability(call.name).actions != LOOK
            and any(deed.may_have_written for deed in self._deeds_of(call))
        )

    @lazy
    def settled_writes(self) -> tuple[ToolCall, ...]:
        return tuple(
            replace(call, outcome=ToolOutcome.UNKNOWN if call in self.failures else outcome)
            for call in self.writes
            for outcome in [call.outcome or ToolOutcome.SUCCEEDED]
        )

    @lazy
    def failed_writes(self) -> tuple[ToolCall, ...]:
        return tuple(
            call
            for call in self._turn.calls
            if self.ability(call.name).actions != LOOK
            and any(deed.writes for deed in self._deeds_of(call))
            and not any(deed.may_have_written for deed in self._deeds_of(call))
        )

    @lazy
    def failures(self) -> tuple[ToolCall, ...]:
        calls = (call for call in self._turn.calls if call.outcome is not ToolOutcome.UNKNOWN)
        return tuple(call for call in calls if any(deed.failed for deed in self._deeds_of(call)))

    def _deeds(self, calls: Sequence[ToolCall], earlier: bool = False) -> list[Deed]:
        deeds = [deed for call in calls for deed in self._deeds_of(call, earlier)]
        return deeds if len(deeds) <= _MOST_ALIKE else _latest_of_each_kind(deeds)

    def _deeds_of(self, call: ToolCall, earlier: bool = False) -> list[Deed]:
        if (deeds := self._read.get((call, earlier))) is None:
            deeds = self._read[call, earlier] = deeds_of(call, self.ability(call.name), earlier)
        return deeds

    def ability(self, name: str) -> Ability:
        """A call may name a tool that is no longer on offer."""
        if (ability := self._by_name.get(name)) is None:
            offered = (tool for tool in self._turn.tools if tool.name == name)
            ability = self._by_name[name] = ability_of(next(offered, None) or Tool(name))
        return ability


def _latest_of_each_kind(deeds: list[Deed]) -> list[Deed]:
    seen: Counter[tuple[str, Actions, bool]] = Counter()
    kept = []
    for deed in reversed(deeds):
        kind = (deed.ability.tool, deed.actions, deed.failed)
        seen[kind] += 1
        if seen[kind] <= _MOST_ALIKE:
            kept.append(deed)
    return kept[::-1]
