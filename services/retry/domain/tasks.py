"""Guesses the kind of task from a message, for callers that do not label their turns.

The kinds are few and coarse on purpose: each one splits the router's evidence. A wrong guess costs
little, since every kind leans on the same pooled prior.
"""

import re

GENERAL = "general"

_CUES = {
    "code": "bug code compile debug exception function javascript python refactor regex repo "
    "script sql stacktrace traceback typescript",
    "action": "add assign book buy cancel change create delete deploy exchange forward install "
    "move order pay refund remove rename reschedule reserve restart schedule send set update",
    "analysis": "analyse analyze average calculate compare compute estimate evaluate forecast "
    "plot solve",
    "writing": "compose draft proofread rephrase rewrite summarise summarize translate write",
    "lookup": "check fetch find get how list look search show what when where which who why",
}
_KIND_BY_CUE = {cue: kind for kind, cues in _CUES.items() for cue in cues.split()}
_WORD = re.compile(r"[a-z]+")
# People put the request first and the pasted material after it.
_HEAD = 300


def task_of(message: str) -> str:
    """Code if it is mentioned at all, and otherwise the kind of the first cue."""
    head = message[:_HEAD].lower()
    kinds = [_KIND_BY_CUE[word] for word in _WORD.findall(head) if word in _KIND_BY_CUE]
    if "code" in kinds or "```" in head:
        return "code"
    return kinds[0] if kinds else GENERAL
