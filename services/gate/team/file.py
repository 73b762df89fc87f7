"""Reads a rules file, and names each mistake by its line."""

import difflib
import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from trueloom.formats.encoding import encoding_of
from trueloom.gate.checks import BUILT_IN_CHECKS, Check
from trueloom.gate.team.rule import TeamRule
from trueloom.gate.turn import Policy
from trueloom.gate.vocabulary.actions import BY_NAME, BY_VERB, Terms, base_of
from trueloom.gate.vocabulary.words import folded, things, words_in

_NAME = re.compile(r"[\w.-]{1,56}", re.ASCII)
_RULE_KEYS = ("name", "claim", "promise", "needs", "fires_on", "passes")


@dataclass(frozen=True, slots=True)
class Rules:
    """A team's tools, words, rules and policy. `Rules.load` reads them from a TOML file."""

    _terms: Terms = field(default_factory=Terms)
    _rules: tuple[TeamRule, ...] = ()
    _policy: Mapping[str, Policy] = field(default_factory=dict)

    @classmethod
    def load(cls, path: str | Path) -> "Rules":
        """Raises `ValueError` with the file, the line and the cause of the first mistake."""
        try:
            data = Path(path).read_bytes()
            return _Reader(str(path), data.decode(encoding_of(data))).rules()
        except OSError as error:
            raise ValueError(f"cannot read {path}: {error.strerror}") from None
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise ValueError(f"{path} is not TOML: {error}") from None

    @property
    def _checks(self) -> tuple[Check, ...]:
        return tuple(rule.check for rule in self._rules)


class _Reader:
    def __init__(self, path: str, text: str) -> None:
        self._path, self._lines = path, text.splitlines()
        self._data = tomllib.loads("\n".join(self._lines))

    def rules(self) -> Rules:
        self._only(self._data, ("tools", "words", "rule", "policy"), 0)
        rules = self._own_rules()
        return Rules(Terms(self._tools(), self._words()), rules, self._policy(rules))

    def _tools(self) -> dict[str, list[str]]:
        tools, start = self._table("tools")
        return {
            name: [
                self._verb(each, BY_NAME, name, start) for each in self._texts(tools, name, start)
            ]
            for name in tools
        }

    def _words(self) -> dict[str, str]:
        words, start = self._table("words")
        for word, verb in words.items():
            if len(word.split()) != 1 or not isinstance(verb, str):
                self._fail(word, start, 'give one word and one verb, as in comped = "credit"')
        return {
            folded(word): self._verb(verb, BY_VERB, word, start) for word, verb in words.items()
        }

    def _own_rules(self) -> tuple[TeamRule, ...]:
        entries = self._data.get("rule", [])
        if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
            self._fail("rule", 0, "each rule opens with [[rule]], in double brackets")
        rules: dict[str, TeamRule] = {}
        start = 0
        for entry in entries:
            start = self._line_of("rule", start)
            rule = self._rule(entry, start)
            if rules.setdefault(rule.slug, rule) is not rule:
                self._fail("name", start, f"two rules are named {rule.slug}")
        return tuple(rules.values())

    def _rule(self, entry: dict[str, Any], start: int) -> TeamRule:
        self._only(entry, _RULE_KEYS, start)
        name, claims, promises, needs, *examples = (
            self._texts(entry, key, start) for key in _RULE_KEYS
        )
        if not (name and needs and (claims or promises)):
            self._fail("rule", start - 1, "a rule has a name, a claim or a promise, and its needs")
        if len(name) > 1 or not _NAME.fullmatch(name[0]):
            self._fail("name", start, "a name is made of letters, digits and ._-")
        for key, topics in (("claim", claims), ("promise", promises)):
            if empty := [topic for topic in topics if not things(words_in(topic))]:
                self._fail(key, start, f'{empty[0]!r} names no act or thing, as "refund" would')
        slug = name[0] if "." in name[0] else f"team.{name[0]}"
        return TeamRule(slug, claims, promises, needs, examples[0], examples[1], start)

    def _policy(self, rules: Collection[TeamRule]) -> dict[str, Policy]:
        given, start = self._table("policy")
        own = {rule.slug.removeprefix("team."): rule.slug for rule in rules}
        known = [*(check.slug for check in BUILT_IN_CHECKS), *own]
        for slug, policy in given.items():
            if "." not in slug and slug not in known:
                self._fail(slug, start, f"no check has the slug {slug!r}{_guess(slug, known)}")
            if policy not in list(Policy):
                self._fail(slug, start, f"a policy is one of {', '.join(Policy)}, not {policy!r}")
        return {own.get(slug, slug): Policy(policy) for slug, policy in given.items()}

    def _table(self, name: str) -> tuple[dict[str, Any], int]:
        """A name with a dot, such as `email.send`, may be written without quotes."""
        table = self._data.get(name, {})
        if not isinstance(table, dict):
            self._fail(name, 0, f"{name} is a table, which opens with [{name}]")
        return _flat(table), self._line_of(name, 0)

    def _texts(self, table: Mapping[str, Any], key: str, start: int) -> tuple[str, ...]:
        values = table.get(key, [])
        values = values if isinstance(values, list) else [values]
        if not all(isinstance(each, str) and each.strip() for each in values):
            self._fail(key, start, f"{key} takes a text in quotes, or a list of them")
        return tuple(each.strip() for each in values)

    def _verb(self, written: str, known: Collection[str], key: str, start: int) -> str:
        first, *rest = written.lower().split() or [""]
        if (verb := base_of(first, rest)) not in known:
            self._fail(
                key, start, f"the gate does not know the verb {written!r}{_guess(verb, known)}"
            )
        return verb

    def _only(self, table: Mapping[str, Any], keys: Collection[str], start: int) -> None:
        for key in table:
            if key not in keys:
                self._fail(key, start, f"{key!r} is not one of {', '.join(keys)}")

    def _line_of(self, key: str, after: int) -> int:
        """TOML parsers keep no lines, so this finds the first one past `after` to open with it."""
        opens = re.compile(rf"""[\s\["']*{re.escape(key)}["'\s]*[=\].]""")
        found = (n for n, line in enumerate(self._lines[after:], after + 1) if opens.match(line))
        return next(found, max(after, 1))

    def _fail(self, key: str, after: int, cause: str) -> NoReturn:
        raise ValueError(f"{self._path}, line {self._line_of(key, after)}: {cause}")


def _flat(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        name = prefix + key
        flat |= _flat(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return flat


def _guess(word: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(word, list(known), n=1)
    return f". Did you mean {close[0]!r}?" if close else ""
