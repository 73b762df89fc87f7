"""Finds the tools, and the families of tools, that a message calls by name."""

import re
from collections import defaultdict
from itertools import takewhile

from trueloom.search.lexical import spell_out
from trueloom.tailor.domain.catalogue import Catalogue
from trueloom.tailor.domain.message import verbs

_SMALLEST_FAMILY = 3
_LONGEST_FAMILY_NAME = 5

_NAME = re.compile(r"\w+(?:[./-]\w+)*")
_WORD = re.compile(r"[^\W_]+")
# A name that is also a word, such as "search", counts only where it is plainly used as a name.
_BEFORE_NAME = re.compile(r"(?:`|\b(?:use|using|call|invoke|run|tool) (?:the )?)$", re.IGNORECASE)
_AFTER_NAME = re.compile(r" (?:tool|function|plugin|server)\b", re.IGNORECASE)
_LEADS_TO_FAMILY = re.compile(
    r"(?:\b(?:with|using|use|via|through|in|on|from|ask) )?(?:\b(?:the|my|our) )?$", re.IGNORECASE
)
_FOLLOWS_FAMILY = re.compile(r"(?: (?:mcp|server|tools?))*(?: to\b|[,:])?", re.IGNORECASE)


class Mentions:
    """A family is a server's tools, or tools whose names start alike: `acme_crm_*`."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._tools: dict[str, list[int]] = defaultdict(list)
        families: dict[str, list[int]] = defaultdict(list)
        for number, entry in enumerate(catalogue.tools):
            for name in {entry.tool.name.lower(), entry.alias.lower(), entry.path.lower()}:
                self._tools[name].append(number)
            for name in _family_names(entry.server, entry.tool.name):
                families[name].append(number)
        self._families = {k: v for k, v in families.items() if len(v) >= _SMALLEST_FAMILY}

    def tools_in(self, text: str) -> list[list[int]]:
        """For each name in the text, the tools that have it. Servers may share a name."""
        return [
            self._tools[match[0].lower()]
            for match in _NAME.finditer(text)
            if match[0].lower() in self._tools
            and (spell_out(match[0]) != match[0] or _used_as_name(text, *match.span()))
        ]

    def family_in(self, text: str) -> tuple[list[int], str]:
        """The family that the text names, if any, and the text without that name."""
        words = list(_WORD.finditer(text)) if self._families else []
        for first, word in enumerate(words):
            for last in reversed(range(first, min(first + _LONGEST_FAMILY_NAME, len(words)))):
                name = "".join(each[0] for each in words[first : last + 1]).lower()
                start, end = word.start(), words[last].end()
                if name not in self._families or "_" in text[max(0, start - 1) : end + 1]:
                    continue
                is_proper = start > 0 and not word[0].islower()
                if last > first or is_proper or _used_as_name(text, start, end):
                    before = _LEADS_TO_FAMILY.sub("", text[:start], count=1)
                    after = _FOLLOWS_FAMILY.sub("", text[end:], count=1)
                    return self._families[name], " ".join(f"{before} {after}".split())
        return [], text


def _used_as_name(text: str, start: int, end: int) -> bool:
    return bool(
        _BEFORE_NAME.search(text[max(0, start - 12) : start]) or _AFTER_NAME.match(text, end)
    )


def _family_names(server: str, tool_name: str) -> set[str]:
    """Without spaces or case, so that "GitHub" finds `git_hub`."""
    words = spell_out(tool_name).lower().split()[:-1]
    prefix = list(takewhile(lambda word: verbs.stem_of(word) not in verbs.ALL, words))
    own = [word for word in _WORD.findall(server.lower()) if word not in ("mcp", "server")]
    return {"".join(prefix[: end + 1]) for end in range(len(prefix))} | {"".join(own)} - {""}
