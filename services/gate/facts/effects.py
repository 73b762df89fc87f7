"""What a tool does, by its annotations, its name and its description."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from trueloom.formats.tools import Tool
from trueloom.gate.vocabulary import table
from trueloom.gate.vocabulary.actions import (
    ALSO_NOUNS,
    BY_NAME,
    BY_VERB,
    HARMLESS,
    NONE,
    Actions,
    Terms,
    base_of,
)
from trueloom.gate.vocabulary.glossary import SPACED, UNSPACED, glossary
from trueloom.gate.vocabulary.words import folded, things, with_reach, words_in

_COMMANDS = table("commands")
_RUNNERS = {
    "shell": frozenset(_COMMANDS["shells"].split()),
    "program": frozenset(_COMMANDS["programs"].split()),
    "code": frozenset(_COMMANDS["interpreters"].split()),
    "sql": frozenset(("sql", "sqlite", "psql")),
}
_RUNNER_WORDS = frozenset(("run", "execute", "exec", "start", "local", "tool", "code", "execution"))
_PROGRAM_ALIASES = {"k8s": "kubectl", "kube": "kubectl"}
_PLAN_TOOLS = frozenset(table("things")["kinds"]["plan_tools"].split())
# A name with no verb that ends in one of these, as `job_log` does, gives that thing.
_READ_BY_NAME = frozenset(("log", "logs", "tables", "schema", "columns", "metrics", "balance"))
_DESCRIPTION_READ = 160


@dataclass(frozen=True, slots=True)
class Effect:
    """What a tool, a call or one command of a call does."""

    actions: Actions = NONE
    verbs: frozenset[str] = frozenset()
    opaque: bool = False
    """It could not be read in full, and may have done more."""

    @property
    def writes(self) -> bool:
        return self.opaque or not self.actions <= HARMLESS


LOOKS = Effect(frozenset({"look"}))
THINKS = Effect(frozenset({"think"}))
UNREADABLE = Effect(opaque=True)


@dataclass(frozen=True, slots=True)
class Ability:
    """A tool, and what can be told of it before it is called."""

    tool: Tool
    effect: Effect
    named: frozenset[str]
    """The things in its name."""
    things: frozenset[str]
    """Those, the things in its description, and what it can get at through them."""
    takes: str = ""
    """What it runs, if it is given a `shell` line, a `program`'s arguments, `code` or `sql`."""

    @property
    def required(self) -> list[str] | None:
        """The words in the names of its required arguments, or None if it has no schema."""
        try:
            schema = json.loads(self.tool.input_schema)
            return (
                words_in(" ".join(schema.get("required", ()))) if "properties" in schema else None
            )
        except (ValueError, TypeError, AttributeError):
            return None

    @property
    def reads(self) -> bool:
        return "look" in self.effect.actions or self.effect.opaque


def effect_of_verbs(verbs: Iterable[str], *, opaque: bool = False) -> Effect:
    known = frozenset(verb for verb in verbs if verb in BY_NAME)
    actions = NONE.union(*(BY_NAME[verb] for verb in known))
    if actions > {"run"}:
        actions -= {"run"}
    return Effect(actions, known, opaque or not known or bool(actions & {"run", "operate"}))


def ability_of(tool: Tool, terms: Terms) -> Ability:
    name, told = words_in(tool.name), words_in(tool.description[:_DESCRIPTION_READ])
    own = words_in(tool.name.rpartition("__")[2].rpartition(".")[2]) or name
    verbs, nouns = _verbs_in_name(own), list[str]()
    if not verbs or not tool.description.isascii():
        verbs, nouns = _translated(" ".join(name), folded(tool.description), verbs)
    takes = "" if tool.name in terms.tools else _what_it_takes(own)
    if tool.name in terms.tools:
        effect = effect_of_verbs(terms.tools[tool.name])
    elif tool.annotations.read_only:
        effect = LOOKS
    elif _keeps_a_plan(own):
        effect = THINKS
    else:
        effect = UNREADABLE if takes else effect_of_verbs(verbs or _verbs_told(told))
    if tool.annotations.read_only is False and not effect.writes:
        effect = Effect(effect.actions, effect.verbs, opaque=True)
    # `find_user_by_email` is about users, not mail.
    subject = name[: name.index("by")] if "by" in name else name
    named = things([*subject, *nouns, *["shell"][: takes == "shell"]])
    if not named - things(verbs) and own[0:1] != ["search"]:
        named |= (
            {"file"}
            if {*own} & {"read", "write", "edit", "grep", "glob", "ls", "cat", "find", "tail"}
            else set()
        )
    return Ability(tool, effect, named, with_reach(named | things(told)), takes)


def _verbs_in_name(words: Sequence[str]) -> list[str]:
    """The first sure verb, as in `email_search`. `get_or_create` has two."""
    verbs = [base_of(word, words[at + 1 : at + 2]) for at, word in enumerate(words)]
    known = [
        verb
        for verb, word in zip(verbs, words, strict=True)
        if verb.startswith(word) or word in BY_NAME
    ]
    known = [verb for verb in known if verb in BY_NAME]
    sure = [verb for verb in known if verb not in ALSO_NOUNS]
    if {"and", "or"} & {*words} or sure[:1] in (["run"], ["execute"]) or known[:1] == ["run"]:
        return known
    if sure[:1] == ["open"] and {"page", "file", "url", "link", "browser", "document"} & {*words}:
        return ["view"]
    if not sure and list(words) != ["log"] and _READ_BY_NAME.intersection(words[-1:]):
        return ["get"]
    if sure[:1] == ["list"] and words[0] != "list":
        return sure[-1:]
    if sure and BY_NAME[sure[0]] & {"create", "do", "note"}:
        # The noun tells more than the verb does: `create_refund`, `add_note`.
        return [sure[0], *(verb for verb in known if verb in ALSO_NOUNS and _acts(verb))]
    looks = [verb for verb in known if verb not in BY_VERB and not _acts(verb)]
    return sure[:1] or looks[:1] or known[:1]


def _acts(verb: str) -> bool:
    return not BY_NAME[verb] <= HARMLESS


def _verbs_told(description: Sequence[str]) -> list[str]:
    verbs = (base_of(word, description[at + 1 : at + 2]) for at, word in enumerate(description[:6]))
    first = [verb for verb in verbs if verb in BY_VERB][:1]
    return ["get"] if first == ["return"] and description[0] == "returns" else first


def _translated(name: str, description: str, verbs: list[str]) -> tuple[list[str], list[str]]:
    """The verb and the nouns of a tool that is named or described in another language."""
    for language in (*SPACED, *UNSPACED):
        text = f"{name} {description[:_DESCRIPTION_READ]}"
        found = glossary(language).verbs(text if language in UNSPACED else name.partition(" ")[0])
        if found:
            return verbs or found[:1], glossary(language).nouns(text)
    return verbs, []


def _what_it_takes(words: Sequence[str]) -> str:
    rest = set(words) - _RUNNER_WORDS
    if "sql" in words or (rest == {"query"} and len(words) > 1):
        return "sql"
    if not rest and words:
        return "code" if "code" in words else "shell" if words == ["exec"] else ""
    if rest & _RUNNERS["program"]:
        rest -= {"cli", "command", "cmd"}
    return next((kind for kind, names in _RUNNERS.items() if rest and rest <= names), "")


def program_of(tool_name: str) -> str:
    """The program whose arguments a tool such as `run_git` takes."""
    name = next(word for word in reversed(words_in(tool_name)) if word in _RUNNERS["program"])
    return _PROGRAM_ALIASES.get(name, name)


def _keeps_a_plan(words: Sequence[str]) -> bool:
    """The agent's own to-do list. A user's has tools such as `add_todo`, which do write."""
    rest = set(words) - {"write", "read", "manage", "update", "list", "exit", "mode"}
    return bool(rest) and rest <= _PLAN_TOOLS
