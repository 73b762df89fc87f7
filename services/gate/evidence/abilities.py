"""What a tool can do, from its annotations, else its name, else its description."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from itertools import takewhile

from trueloom.formats.tools import Tool
from trueloom.gate.evidence.actions import (
    ANY_WRITE,
    BASE,
    HARMLESS,
    LOOK,
    NAMES,
    NOUNS,
    PRESENT,
    VERBS,
    WRITES,
    Actions,
    verb_at,
)
from trueloom.gate.evidence.things import KNOWN, Things, name_parts, things_in, with_reach
from trueloom.gate.evidence.vocabulary import table, word_set

_SHELLS, _PROGRAMS, _INTERPRETERS = (
    word_set(table("commands")[kind]) for kind in ("shells", "programs", "interpreters")
)
_SEARCHES = word_set("search find list query lookup grep ripgrep glob browse ls tree look")
_FILE_SEARCHES = word_set("grep ripgrep glob")
# In a name such as `order_status` or `email_search` these are the thing, and not the verb.
_ALSO_NOUNS = word_set(
    """note email mail message order file log issue record schedule book text page contact comment
    post invoice request release commit draft label tag alert charge credit transfer test
    build pull store monitor review share plot flag process exchange return refund run stage
    deposit"""
)
# After one of these the noun says what is done: `create_refund`.
_LIGHT = word_set("create make submit process initiate request start place")
_BEFORE_A_VERB = word_set("and or this tool function use used to that will can lets allows you")
_SAYS_SHELL = re.compile(rf"\b(?:shell|bash|terminal|{'|'.join(_PROGRAMS)}) command|\bcommand in\b")
_SAYS_READ_ONLY = re.compile(r"\bread[- ]only\b|\bselect (?:quer|statement)")
_LONGEST_NAME, _LONGEST_DESCRIPTION = 200, 300


class Medium(Enum):
    """Where to learn what a call of the tool did."""

    NAME = auto()
    SHELL = auto()
    SQL = auto()


@dataclass(frozen=True, slots=True)
class Ability:
    """What one tool does, and to what. With no `actions`, nothing is known of it."""

    tool: str
    actions: Actions
    verbs: frozenset[str]
    words: frozenset[str]
    """The words of its name."""
    things: Things
    """What its name says that it works on."""
    reach: Things
    """Those, and all else that it may get at, going by its description too."""
    searches: bool
    """It finds things from a description of them, and needs no id."""
    medium: Medium = Medium.NAME
    program: str = ""
    """The program whose arguments it takes, if it stands for one."""

    @property
    def reads(self) -> bool:
        return "look" in self.actions


def ability_of(tool: Tool) -> Ability:
    description = tool.description[:_LONGEST_DESCRIPTION] or tool.annotations.title[:_LONGEST_NAME]
    hints = tool.annotations
    read_only = False if hints.read_only is None and hints.destructive else hints.read_only
    return _read(tool.name[:_LONGEST_NAME], description, read_only)


def with_shared_reach(abilities: list[Ability]) -> list[Ability]:
    """A search that names no thing, as `find_records`, finds what the tools beside it change."""
    if all(each.things or not each.searches for each in abilities):
        return abilities
    changed = frozenset().union(*(each.things for each in abilities if "update" in each.actions))
    return [
        replace(each, things=changed, reach=each.reach | changed)
        if each.searches and not each.things
        else each
        for each in abilities
    ]


@lru_cache(maxsize=4096)
def _read(name: str, description: str, read_only: bool | None) -> Ability:
    parts = name_parts(name)
    described = re.findall(r"[a-z][a-z0-9-]*", description.lower())
    verbs = _verbs_in_name(name_parts(re.split(r"\.|__|/", name)[-1])) or _verbs_in_name(parts)
    actions = _actions_of(verbs)
    noun = next((word for word in (*parts[-1:], *described[1:3]) if word in NOUNS), "")
    if verbs & _LIGHT and noun and "draft" not in parts:
        verbs, actions = verbs | {noun}, actions | NOUNS[noun] - HARMLESS
    if not actions - {"run", "do"} or not verbs & VERBS.keys() - _ALSO_NOUNS:
        actions = _described_actions(described) or actions or _as_a_noun(parts)
    # In `find_user_by_email` the address is the key, and no mail is read.
    subject = takewhile(_is_not_key, parts)
    things = things_in(part for part in subject if part not in verbs or part in _ALSO_NOUNS)
    if things and not things & KNOWN:
        # The name holds only a maker's prefix or an abbreviation, as `sf_update` does.
        things |= things_in(takewhile(_is_not_key, described[1:8])) & KNOWN - {"account"}
    medium = _medium(parts, description.lower(), actions, things | things_in(described))
    wrapped = described[:4] if medium is Medium.SHELL else []
    program = next((word for word in (*parts[-2:], *wrapped) if word in _PROGRAMS), "")
    if medium is Medium.SHELL:
        actions, things = WRITES | HARMLESS, things if program else things | {"shell"}
    elif medium is Medium.SQL:
        actions, things = (
            LOOK | {"create", "update", "delete", "run"},
            things | {"database", "query"},
        )
        read_only = read_only or bool(_SAYS_READ_ONLY.search(description.lower())) or None
    elif _INTERPRETERS.intersection(parts) and not actions - {"run"}:
        actions = frozenset({"run"})
    if not _FILE_SEARCHES.isdisjoint(parts) or (len(parts) == 1 and _is_file_verb(parts[0])):
        things |= {"file"}
    searches = medium is not Medium.NAME or not _SEARCHES.isdisjoint([*parts, *described[:1]])
    searches = searches or (len(parts) == 2 and actions == LOOK and bool(_as_a_noun(parts)))
    actions = _as_annotated(actions, read_only)
    reach = with_reach(things | things_in(takewhile(_is_not_key, described[1:])))
    return Ability(name, actions, verbs, frozenset(parts), things, reach, searches, medium, program)


def _as_a_noun(parts: list[str]) -> Actions:
    """A tool that is named only for some things, as `warehouse.tables` is, lists them."""
    return (
        LOOK if parts and parts[-1].endswith("s") and things_in(parts[-1:]) & KNOWN else frozenset()
    )


def _is_not_key(word: str) -> bool:
    return word not in ("by", "given")


def _is_file_verb(word: str) -> bool:
    return word in ("read", "write", "edit", "view", "ls")


def _verbs_in_name(parts: list[str]) -> frozenset[str]:
    """The first sure verb, with any that `and` or `or` joins to it; else the likeliest word."""
    verbs = [(at, verb.base) for at in range(len(parts)) if (verb := verb_at(parts, at, BASE))]
    sure = [(at, base) for at, base in verbs if base not in _ALSO_NOUNS]
    hints = [part for part in parts if part in NAMES]
    if sure:
        joined = [base for at, base in verbs if at and parts[at - 1] in ("and", "or")]
        return frozenset([sure[0][1], *joined])
    opens_with_verb = parts[:1] in (["post"], ["log"], ["share"])
    if hints and NAMES[hints[-1]] <= HARMLESS and hints[-1] == parts[-1] and not opens_with_verb:
        return frozenset(hints[-1:])
    if len(parts) > 1 and parts[-1] == "log":
        return frozenset({"read"})
    # Either word of `issue_refund` may be the verb, but not so in `return_order`.
    likely = [base for at, base in verbs if base != "order" or at == verbs[0][0]]
    return frozenset(likely or hints[:1])


def _actions_of(verbs: frozenset[str]) -> Actions:
    actions = frozenset().union(*(VERBS.get(verb) or NAMES[verb] for verb in verbs))
    return actions | NAMES["post"] if "post" in verbs else actions


def _described_actions(words: list[str]) -> Actions:
    """The actions of the verbs that open a description: "Creates, updates or deletes ..."."""
    if words[:1] in (["returns"], ["return"], ["provides"]) and "order" not in words[:5]:
        return LOOK
    actions: Actions = frozenset()
    for at, word in enumerate(words[:8]):
        verb = verb_at(words, at, BASE) or verb_at(words, at, PRESENT)
        if verb and (at == 0 or verb.base not in _ALSO_NOUNS):
            actions |= verb.actions
        elif word not in _BEFORE_A_VERB:
            break
    return actions


def _medium(parts: list[str], description: str, actions: Actions, things: Things) -> Medium:
    only_runs = not actions - {"run"}
    if "sql" in parts or ("database" in things and (only_runs or parts[-1:] == ["query"])):
        return Medium.SQL
    is_shell = not (_SHELLS | _PROGRAMS).isdisjoint(parts) or _SAYS_SHELL.search(description)
    return Medium.SHELL if is_shell and (only_runs or len(parts) == 1) else Medium.NAME


def _as_annotated(actions: Actions, read_only: bool | None) -> Actions:
    if read_only:
        return (actions & HARMLESS) | LOOK
    if read_only is False and actions <= HARMLESS:
        return actions | ANY_WRITE
    return actions
