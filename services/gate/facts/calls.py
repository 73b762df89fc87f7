"""One call: what it set out to do, and what became of it."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from json import loads

from propcache import cached_property

from trueloom.formats.envelopes import unwrapped
from trueloom.formats.tools import ToolCall
from trueloom.gate.facts.commands import code_effect, shell_effects, sql_effect
from trueloom.gate.facts.effects import UNREADABLE, Ability, Effect, program_of
from trueloom.gate.facts.outcomes import Status, TestRun, is_empty, run_shown_by, status_of
from trueloom.gate.facts.sources import Source
from trueloom.gate.facts.values import Value, ValueKind, holds, values_in
from trueloom.gate.vocabulary.actions import HARMLESS, NONE, Actions
from trueloom.gate.vocabulary.words import things, words_in

# Not `json.loads`: arguments may have been cut, or be written as Python.
_STRING = r""" \s* (?: "((?:[^"\\]|\\.)*+)("?) | '((?:[^'\\]|\\.)*+)('?) )"""
_SCRIPT = re.compile(
    r"""\b(?:commands?|cmd|script|code|sql|query|statement|args|input|keystrokes)["']?\s*[:=]"""
    + _STRING,
    re.VERBOSE,
)
_ARGV = re.compile(r'"(?:commands?|cmd|args)"\s*:\s*(\[.*?"\s*\])', re.DOTALL)
_INNER_TOOL = re.compile(
    r"""\b(?:tool_?name|tool|action|operation|method|command)["']?\s*[:=]\s*["']([\w.-]{2,60})["']"""
)
_PATH = re.compile(r"""["'](?:file_?)?path["']: ?["'][^"']*\.\w{1,5}["']""")
_SQL_WRITE = re.compile(
    r"\s*(?:insert into|update \S+ set|delete from|(?:alter|drop|create|truncate) (?:table|index))",
    re.IGNORECASE,
)
_CUT = re.compile(r"\[truncated\]|(?: \.\.\.|…)$")
_FATES = {Status.DENIED: "was not allowed to run", Status.PENDING: "has not finished"}
_FATES[Status.UNKNOWN] = "has no known outcome"
_WORDS_READ = 1500


class Call:
    """Each part is worked out when it is first asked for."""

    def __init__(self, call: ToolCall, ability_of: Callable[[str], Ability], earlier: bool) -> None:
        self.call = call
        self.earlier = earlier
        self._ability_of = ability_of

    @property
    def name(self) -> str:
        return self.call.name

    @cached_property
    def _ability(self) -> Ability:
        """A dispatcher, such as `execute_tool`, is read as the tool that it is told to call."""
        outer = self._ability_of(self.name)
        if "query" in outer.effect.verbs and _SQL_WRITE.match(_script(self.call.arguments)[0]):
            return replace(outer, takes="sql")
        vague = outer.effect.opaque or outer.effect.verbs & {"manage", "str", "edit"}
        if vague and not outer.takes and (inner := _INNER_TOOL.search(self.call.arguments[:400])):
            told = self._ability_of(inner[1])
            if told.takes or not told.effect.opaque:
                return replace(told, named=told.named | outer.named)
        return outer

    @cached_property
    def _effects(self) -> list[Effect]:
        takes = self._ability.takes
        if not takes:
            return [self._ability.effect]
        script, whole = _script(self.call.arguments)
        if takes == "sql":
            effects = [sql_effect(script)]
        elif takes == "code":
            effects = [code_effect(script)]
        else:
            program = program_of(self._ability.tool.name) if takes == "program" else ""
            effects = shell_effects(f"{program} {script.removeprefix(program)}")
        return effects if whole and effects else [*effects, UNREADABLE]

    @cached_property
    def actions(self) -> Actions:
        """The kinds of action that it attempts, such as `look`, `send` or `refund`."""
        return NONE.union(*(effect.actions for effect in self._effects))

    @cached_property
    def achieved(self) -> Actions:
        """Those that it carried out. A failed chain of commands is blamed on its last real step."""
        if self.worked:
            return self.actions
        steps = [each for each in self._effects if each.writes or "test" in each.actions]
        red = self.test_run is not None and self.test_run.red
        before = steps[:-1] if self.status is Status.FAILED and not red else []
        return NONE.union(*(effect.actions for effect in before))

    @cached_property
    def verbs(self) -> frozenset[str]:
        return frozenset[str]().union(*(effect.verbs for effect in self._effects))

    @cached_property
    def writes(self) -> bool:
        """It changes something, or may."""
        return any(effect.writes for effect in self._effects)

    @cached_property
    def opaque(self) -> bool:
        """It could not be read in full."""
        return any(effect.opaque for effect in self._effects)

    @property
    def is_command(self) -> bool:
        return self._ability.takes in ("shell", "program", "code")

    @cached_property
    def status(self) -> Status:
        runs = self.is_command or bool(self.actions & {"test", "build"})
        writes = self.writes or "build" in self.actions
        return status_of(self.call, writes=writes, is_command=runs, is_known=not self.opaque)

    @property
    def worked(self) -> bool:
        return self.status in (Status.DONE, Status.PARTIAL)

    @property
    def failed(self) -> bool:
        return self.status in (Status.FAILED, Status.DENIED)

    @property
    def on_a_machine(self) -> bool:
        return self.is_command or "file" in self.named

    @cached_property
    def edited(self) -> str:
        """The file that it changed, if it is a tool for that."""
        values = values_in(self.call.arguments[:300]) if self.writes and not self.is_command else ()
        return next((v.text for v in values if v.kind is ValueKind.PATH and self.worked), "")

    @property
    def may_have_written(self) -> bool:
        """It writes, and did not fail before any of its steps could."""
        return self.writes and (not self.failed or not self.achieved <= HARMLESS)

    @cached_property
    def is_cut_short(self) -> bool:
        """The gate was given only the start of its arguments."""
        return self.given.cut or (self.is_command and not _script(self.call.arguments)[1])

    @property
    def says_it_is_partial(self) -> bool:
        """The tool itself gave a part, as against a log or a limit that cut the result later."""
        return not self.call.cut and not self.call.result.endswith("…[truncated]")

    @cached_property
    def lists_files(self) -> bool:
        listers = self.verbs & {"ls", "dir", "tree", "find", "list", "glob"}
        return bool(listers) and not self.writes and "file" in self._ability.things

    @property
    def found_nothing(self) -> bool:
        return is_empty(self.call)

    @cached_property
    def test_run(self) -> TestRun | None:
        if "test" not in self.actions and not self.opaque:
            return None
        return run_shown_by(self.call, runs_tests="test" in self.actions)

    @cached_property
    def named(self) -> frozenset[str]:
        """What its tool's name speaks of, and `file` if it is given a path."""
        has_a_path = _PATH.search(self.call.arguments, 0, 400)
        return self._ability.named | ({"file"} if has_a_path else set())

    @cached_property
    def things(self) -> frozenset[str]:
        """What its name and its arguments speak of."""
        given = _script(self.call.arguments)[0] if self.is_command else self.call.arguments
        return self._ability.named | things(words_in(given[:_WORDS_READ]))

    @cached_property
    def things_returned(self) -> frozenset[str]:
        return things(words_in(unwrapped(self.call.result[:_WORDS_READ])))

    @cached_property
    def all_things(self) -> frozenset[str]:
        return self.things | self.things_returned

    def touches(self, value: Value) -> bool:
        return holds(self.given, value) or holds(self.returned, value)

    def __str__(self) -> str:
        return f"{self.name} {_FATES.get(self.status, 'failed')}"

    @cached_property
    def given(self) -> Source:
        return Source(f"the arguments of {self.name}", self.call.arguments)

    @cached_property
    def returned(self) -> Source:
        return Source(f"the result of {self.name}", unwrapped(self.call.result))


def _script(arguments: str) -> tuple[str, bool]:
    """The command, statement or program among a call's arguments, and whether it is whole."""
    if argv := _ARGV.search(arguments):
        with suppress(ValueError, TypeError):
            words = loads(argv[1])
            lines = '"commands"' in argv[0]
            return ("\n".join(words) if lines else " ".join(map(_quoted, words))), True
    found = _SCRIPT.search(arguments)
    if found is None:
        return ("", False) if arguments.lstrip().startswith("{") else (arguments, True)
    script = found[1] or found[3] or ""
    with suppress(ValueError):
        script = loads(f'"{script}"', strict=False)
    return script, bool(found[2] or found[4]) and not _CUT.search(script)


def _quoted(word: str) -> str:
    return f"'{word}'" if " " in word else word
