"""What each call did, and whether it worked."""

import re
from dataclasses import dataclass

from trueloom.formats.tools import Tool, ToolCall, ToolOutcome
from trueloom.gate.evidence.abilities import Ability, Medium, ability_of
from trueloom.gate.evidence.actions import HARMLESS, LOOK, Actions
from trueloom.gate.evidence.commands import UNKNOWN, shell_steps, sql_actions
from trueloom.gate.evidence.lazy import lazy
from trueloom.gate.evidence.results import edges, is_cut_text, shows_failure
from trueloom.gate.evidence.things import Things, name_parts, things_in

# Arguments may be cut anywhere, so they are read by pattern and never parsed.
_COMMAND = re.compile(
    r'"(?:command|commands|cmd|script|args|input|sql|query|statement|q)"\s{0,4}:\s{0,4}'
    r'(?:"((?>(?:[^"\\]++|\\.)*))|\[([^\]]*+))'
)
_INNER_TOOL = re.compile(
    r'"(?:tool_?name|tool|action|operation|function|method|command)"\s{0,4}:\s{0,4}"([\w./-]{1,80})"',
    re.IGNORECASE,
)
_ONLY_PASSES_ON = frozenset({"run", "do"})
_LONGEST_ARGUMENTS = 4096
_LONGEST_RESULT = 8192


@dataclass(eq=False)
class Deed:
    """One thing that a call did. A command line that runs three programs is three deeds."""

    call: ToolCall
    ability: Ability
    actions: Actions
    """Empty if it may have done anything."""
    earlier: bool = False
    """It was done in an earlier turn."""
    answers_for_call: bool = True
    """False for a step that a later one followed: the call's failure may not be its own."""

    @property
    def writes(self) -> bool:
        return self.is_opaque or not self.actions <= HARMLESS

    @property
    def is_opaque(self) -> bool:
        return self.actions <= {"run", "operate"}

    @property
    def reads(self) -> bool:
        return self.is_opaque or "look" in self.actions

    @property
    def is_lookup(self) -> bool:
        return self.actions == LOOK

    @lazy
    def failed(self) -> bool:
        acts = self.writes or not self.actions.isdisjoint(("test", "build"))
        is_command = self.ability.medium is Medium.SHELL
        return self.answers_for_call and shows_failure(
            self.call, writes=acts, is_command=is_command
        )

    @property
    def is_in_doubt(self) -> bool:
        """Its runner lost track of it, and said so. A call that has no result yet is not."""
        return self.call.outcome is ToolOutcome.UNKNOWN and bool(self.call.result)

    @property
    def may_have_written(self) -> bool:
        return self.writes and (self.call.outcome is ToolOutcome.UNKNOWN or not self.failed)

    @lazy
    def given(self) -> str:
        """The arguments, in lower case."""
        return self.call.arguments[:_LONGEST_ARGUMENTS].lower()

    @lazy
    def returned(self) -> str:
        """The result, in lower case."""
        result = self.call.result
        return result[:_LONGEST_RESULT].lower() + edges(result[_LONGEST_RESULT:])

    @lazy
    def things(self) -> Things:
        """What its tool works on, and what its arguments name."""
        return self.ability.reach | things_in(set(name_parts(self.given[:600])))


def deeds_of(call: ToolCall, ability: Ability, earlier: bool = False) -> list[Deed]:
    if ability.medium is Medium.NAME or ability.actions <= HARMLESS:
        inner = _dispatched_to(call, ability)
        return [Deed(call, inner, inner.actions, earlier)]
    if ability.medium is Medium.SQL:
        fallback = LOOK if "query" in ability.verbs else UNKNOWN
        return [Deed(call, ability, sql_actions(command_of(call)) or fallback, earlier)]
    steps = _steps(call, ability)
    acting = [at for at, step in enumerate(steps) if not step or step - {"look", "think"}]
    last = acting[-1] if acting else len(steps) - 1
    return [Deed(call, ability, step, earlier, at == last) for at, step in enumerate(steps)]


def command_of(call: ToolCall) -> str:
    """The command line or statement among the arguments."""
    match = _COMMAND.search(call.arguments, 0, 2 * _LONGEST_ARGUMENTS)
    if match is None:
        return "" if call.arguments.lstrip().startswith("{") else call.arguments.strip('"')
    if match[1] is None:
        return re.sub(r"^(?:ba|z)?sh +-l?c +", "", re.sub(r'[",]', " ", match[2]).strip())
    return match[1].replace("\\n", "\n").replace('\\"', '"')


def _steps(call: ToolCall, ability: Ability) -> list[Actions]:
    command = command_of(call)
    if ability.program and not command.startswith(ability.program):
        command = f"{ability.program} {command}"
    steps = shell_steps(command) or [UNKNOWN]
    is_cut = not call.arguments.endswith("}") and is_cut_text(call.arguments)
    return [*steps, UNKNOWN] if is_cut else steps


def _dispatched_to(call: ToolCall, ability: Ability) -> Ability:
    """A tool that only passes a call on is read as the tool or operation that it was given."""
    if not ability.actions <= _ONLY_PASSES_ON and ability.verbs.isdisjoint(("str", "manage")):
        return ability
    match = _INNER_TOOL.search(call.arguments, 0, _LONGEST_ARGUMENTS)
    if match is None:
        return ability
    inner = ability_of(Tool(match[1], " ".join(["the", *sorted(ability.things)])))
    return inner if inner.medium is Medium.NAME else ability
