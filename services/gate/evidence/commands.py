"""What a shell command or a SQL statement does."""

import re
from itertools import dropwhile

from trueloom.gate.evidence.actions import LOOK, NAMES, VERBS, Actions
from trueloom.gate.evidence.things import name_parts
from trueloom.gate.evidence.vocabulary import inverted, table, word_set

UNKNOWN: Actions = frozenset()
"""The actions of a step that may have done anything."""

_TABLE = table("commands")
_SHELL, _SQL = inverted(_TABLE["shell"]), inverted(_TABLE["sql"])
_LAUNCHERS = word_set(_TABLE["launchers"])
_NEVER_EDIT = word_set(_TABLE["never_edit"])
_LONGEST = 4000
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
_SEPARATOR = re.compile(r"&&|\|\||[;|\n`]|\$\(|& ")
_REDIRECT = re.compile(r"(?<![\d&=-])>>? ?(?!/dev/|&)[\w~./$]")
_IN_PLACE = re.compile(r" (?:-i|-pi|--in-place|--fix|--write|-delete|-exec)\b")
_SENDS_DATA = re.compile(r" (?:-x ?(?:post|put|patch|delete)|-d|--data\S{0,12}|--json|-o) ")
_REHEARSAL = re.compile(r" --(?:dry-run|dryrun|help|version|collect-only)\b")
_SQL_OPENING = re.compile(r"(?:^|[;()])\s{0,40}([a-z]+)\s")
_SQL_COMMENT = re.compile(r"--[^\n]*")
_EDITS = frozenset({"create", "update", "save"})


def shell_steps(command: str) -> list[Actions]:
    """The actions of each program in a command line, in order."""
    script, heredoc, _ = command[:_LONGEST].lower().partition("<<")
    parts = _SEPARATOR.split(_QUOTED.sub("q", script))
    steps = [_step(part) for part in parts if part.strip()]
    # What follows a here-document, or the cut, was not read.
    return [*steps, UNKNOWN] if heredoc or len(command) > _LONGEST else steps


def sql_actions(statement: str) -> Actions:
    """The actions of a statement; none if it is not SQL."""
    bare = _SQL_COMMENT.sub("", _QUOTED.sub("q", statement[:_LONGEST].lower())).strip()
    openings = _SQL_OPENING.findall(bare)
    if not openings or (openings[0] not in _SQL and openings[0] not in ("with", "begin")):
        return UNKNOWN
    return UNKNOWN.union(*(_SQL.get(word, ()) for word in openings))


def _step(part: str) -> Actions:
    words = list(dropwhile(_is_prelude, part.replace("(", " ").split()))
    if not words or _REHEARSAL.search(part):
        return LOOK
    words[0] = words[0].rpartition("/")[2]
    actions = _listed(words) or _guessed(words)
    if words[0] in ("curl", "wget") and _SENDS_DATA.search(part):
        return UNKNOWN
    is_in_place = words[0] not in _NEVER_EDIT and _IN_PLACE.search(part)
    if actions and (_REDIRECT.search(part) or is_in_place):
        return actions | _EDITS
    return actions


def _is_prelude(word: str) -> bool:
    return word in _LAUNCHERS or "=" in word or word[0].isdigit()


def _listed(words: list[str]) -> Actions:
    prefixes = ("_".join(words[:length]) for length in (3, 2, 1))
    return next((_SHELL[prefix] for prefix in prefixes if prefix in _SHELL), UNKNOWN)


def _guessed(words: list[str]) -> Actions:
    """Reads `npm run build` or `./deploy.sh prod` by the first word that says more than "run"."""
    for word in words[:5]:
        if "test" in _SHELL.get(word, ()):
            return _SHELL[word]
        parts = name_parts(word.rpartition("/")[2])
        actions = UNKNOWN.union(*(VERBS.get(part) or NAMES.get(part, ()) for part in parts))
        if actions - {"run"}:
            return actions - {"run"}
    return UNKNOWN
