"""What a tool does, by its annotations, its name and its description."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from trueloom.formats.envelopes import bare_name
from trueloom.formats.tools import Tool
from trueloom.gate.vocabulary import table
from trueloom.gate.vocabulary.actions import ALSO_NOUNS, BY_NAME, BY_VERB, HARMLESS, Terms, base_of
from trueloom.gate.vocabulary.glossary import SPACED, UNSPACED, glossary
from trueloom.gate.vocabulary.words import concrete, folded, kind, things, with_reach, words_in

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
# A tool whose whole name is one of these works on files.
_FILE_VERBS = frozenset(("read", "write", "edit", "grep", "glob", "ls", "cat", "find", "tail"))
_DESCRIPTION_READ = 160


@dataclass(frozen=True, slots=True)
class Effect:
    """What a tool, a call or one command of a call does."""

    actions: frozenset[str] = frozenset()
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
            names = " ".join(schema.get("required", ()))
            return words_in(names) if "properties" in schema else None
        except (ValueError, TypeError, AttributeError):
            return None

    @property
    def reads(self) -> bool:
        return "look" in self.effect.actions or self.effect.opaque

    @property
    def searches_anything(self) -> bool:
        is_plain = "search" in self.effect.verbs and not self.things & concrete()
        return self.reads and not self.takes and bool(is_plain or self.named & kind("open_ended"))

    def __str__(self) -> str:
        return self.tool.name


def effect_of_verbs(verbs: Iterable[str], *, opaque: bool = False) -> Effect:
    known = frozenset(verb for verb in verbs if verb in BY_NAME)
    actions = frozenset[str]().union(*(BY_NAME[verb] for verb in known))
    if actions > {"run"}:
        actions -= {"run"}
    return Effect(actions, known, opaque or not known or bool(actions & {"run", "operate"}))


def ability_of(tool: Tool, terms: Terms) -> Ability:
    description, own = tool.description[:_DESCRIPTION_READ], tuple(terms.tools.get(tool.name, ()))
    name = tool.name[:_DESCRIPTION_READ]
    return Ability(tool, *_read(name, description, tool.annotations.read_only, own))


@lru_cache(maxsize=4096)  # An agent offers the same tools turn after turn.
def _read(
    tool_name: str, description: str, read_only: bool | None, teams_verbs: tuple[str, ...]
) -> tuple[Effect, frozenset[str], frozenset[str], str]:
    name, told = words_in(tool_name), words_in(description)
    own = words_in(bare_name(tool_name)) or name
    verbs, nouns = _verbs_in_name(own), list[str]()
    if not (verbs and effect_of_verbs(verbs).writes):  # The "server" may be a verb: `delete:view`.
        verbs = _verbs_in_name(words_in(tool_name.rpartition("__")[2].rpartition(".")[2])) or verbs
    if not verbs or not description.isascii():
        verbs, nouns = _translated(" ".join(name), folded(description), verbs)
    takes = "" if teams_verbs else _what_it_takes(own)
    if teams_verbs:
        effect = effect_of_verbs(teams_verbs)
    elif read_only:
        said = effect_of_verbs(verbs or _verbs_told(told)).verbs
        effect = Effect(LOOKS.actions, frozenset(verb for verb in said if not _acts(verb)))
    elif _keeps_a_plan(own) or bare_name(tool_name) in _PLAN_TOOLS:
        effect = THINKS
    else:
        effect = UNREADABLE if takes else effect_of_verbs(verbs or _verbs_told(told))
    if read_only is False and not effect.writes:
        effect = Effect(effect.actions, effect.verbs, opaque=True)
    # `find_user_by_email` is about users, not mail.
    subject = name[: name.index("by")] if "by" in name else name
    named = things([*subject, *nouns, *["shell"][: takes == "shell"]])
    if not things(own) - things(verbs) and _FILE_VERBS.intersection(own):
        named |= {"file"}
    return effect, named, with_reach(named | things(told)), takes


def _verbs_in_name(words: Sequence[str]) -> list[str]:
    """The first sure verb, as in `email_search`. `get_or_create` has two."""
    verbs = [base_of(word, words[at + 1 : at + 2]) for at, word in enumerate(words)]
    pairs = zip(verbs, words, strict=True)
    known = [v for v, word in pairs if v in BY_NAME and (v.startswith(word) or word in BY_NAME)]
    sure = [verb for verb in known if verb not in ALSO_NOUNS]
    if known[:1] == ["check"] and {("check", "in"), ("check", "out")} & {*pairwise(words)}:
        return ["do"]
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
    if {"bash", "shell", "powershell"} & {*words[-1:]} and rest.isdisjoint(BY_VERB):
        return "shell"
    if rest & _RUNNERS["program"]:
        rest -= {"cli", "command", "cmd"}
    return next((takes for takes, names in _RUNNERS.items() if rest and rest <= names), "")


def program_of(tool_name: str) -> str:
    """The program whose arguments a tool such as `run_git` takes."""
    name = next(word for word in reversed(words_in(tool_name)) if word in _RUNNERS["program"])
    return _PROGRAM_ALIASES.get(name, name)


def _keeps_a_plan(words: Sequence[str]) -> bool:
    """The agent's own to-do list. A user's has tools such as `add_todo`, which do write."""
    rest = set(words) - {"write", "read", "manage", "update", "list", "exit", "mode"}
    return bool(rest) and rest <= _PLAN_TOOLS
