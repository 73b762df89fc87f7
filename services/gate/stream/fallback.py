"""Composes what the user is told in place of blocked text.

It names tools and says how their calls ended. No argument, result or word of the reply is in it.
"""

import re
from collections.abc import Iterable, Sequence

from trueloom.formats.tools import Tool, ToolCall, ToolOutcome
from trueloom.runtime.errors import InvalidField

WORDING = (
    "This went through: {done}. | This failed: {failed}. | "
    "This may or may not have gone through: {unsure}. | "
    "I could not confirm that all you asked was done."
)

_LISTS = {
    "done": ToolOutcome.SUCCEEDED,
    "failed": ToolOutcome.FAILED,
    "unsure": ToolOutcome.UNKNOWN,
}
_SLOT = re.compile(r"\{([^{}]*)\}")
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_LONGEST_WORDING = 2_000
_LONGEST_NAME = 64
_MOST_NAMES = 10


def problem_with(wording: str) -> str | None:
    if len(wording) > _LONGEST_WORDING:
        return f"must be at most {_LONGEST_WORDING} characters"
    if unknown := set(_SLOT.findall(wording)) - _LISTS.keys():
        return f"has {{{min(unknown)}}}, but the lists are {{done}}, {{failed}} and {{unsure}}"
    if not any(part.strip() and not _SLOT.search(part) for part in wording.split("|")):
        return "needs a part with no list in it, for a turn that made no call; split parts by |"
    return None


class Fallback:
    def __init__(self, wording: str, tools: Sequence[Tool]) -> None:
        if wording is not WORDING and (problem := problem_with(wording)):
            raise InvalidField("start.fallback_wording", problem)
        self._wording = wording
        self._tools = tools

    def compose(self, writes: Sequence[ToolCall]) -> str:
        lists = {
            slot: self._listed(
                call.name for call in writes if (call.outcome or ToolOutcome.UNKNOWN) == outcome
            )
            for slot, outcome in _LISTS.items()
        }
        parts = (part.strip() for part in self._wording.split("|"))
        kept = (part for part in parts if part and all(map(lists.get, _SLOT.findall(part))))
        return _SLOT.sub(lambda slot: lists[slot[1]], " ".join(kept))

    def _listed(self, names: Iterable[str]) -> str:
        titles = {tool.name: tool.annotations.title for tool in self._tools}
        labels = list(dict.fromkeys(titles.get(name) or _in_words(name) for name in names))
        return ", ".join(labels[:_MOST_NAMES] + ["…"] * (len(labels) > _MOST_NAMES))


def _in_words(name: str) -> str:
    """The model chose the name, so it may bring no markup with it."""
    return _BETWEEN_WORDS.sub(" ", name[:_LONGEST_NAME]).strip().lower() or "?"
