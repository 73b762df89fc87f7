"""Writes what the platform tells a model that is to answer a turn again."""

from trueloom.retry.domain.turn import Finding, Turn, Write
from trueloom.runtime.fencing import block, defuse

_CAUGHT = (
    "This is the platform, not the user. An automatic check caught a fault in the last reply to "
    "the user's message. The user did not flag it and has sent nothing new, so do not apologise "
    "or mention this notice."
)
_FLAGGED = "This is the platform, not the user. The user flagged the last reply as not good enough."
_TASK = (
    "Answer that message again. Do the retrieval and the work yourself, with the tools that you "
    "have, and report only what really happened."
)
_NO_REPEATS = "These calls have already been made and may have taken effect. Do not repeat them:"

# A finding's own coaching quotes the turn, so a private turn keeps none. The retry still has the
# conversation, which the backend holds, so naming the kind of fault is enough to find it there.
_ADVICE = {
    "capability_surrender": "The reply gave up while a fitting tool sat unused. Call it first.",
    "operator_deflection": "The reply asked the user for something that you can find out or were "
    "already told. Look it up and go ahead.",
    "unbacked_claim": "The reply claimed an action that no successful tool call performed. Make "
    "the call, or say that it has not been done.",
    "shape_fraud": "The reply declared a result but called no tool. Do the work, then report it.",
    "tool_contradiction": "The reply contradicted a tool's result. Read the results again and "
    "report failures as failures.",
    "narration": "The reply announced a step and did not take it. Make the call itself.",
    "off_spec": "The reply was empty or its markers were broken. Write a whole reply.",
}
_UNKNOWN_ADVICE = "The reply failed the check of this name. Find the cause and avoid it."

_LONGEST_LINE = 600
_MOST_LINES = 20


def compose_nudge(turn: Turn, complaint: str | None = None) -> str:
    """The nudge for a fault that the gate caught or, given a complaint, for a flag."""
    paragraphs = [_CAUGHT if complaint is None else _FLAGGED]
    if complaint and not turn.private:
        paragraphs.append(block("complaint", _line(complaint)))
    paragraphs.append(_TASK)
    if turn.faults:
        paragraphs.append(_bullets("What the check found:", [_coaching(f) for f in turn.faults]))
    if turn.writes:
        paragraphs.append(_bullets(_NO_REPEATS, [_call(write) for write in turn.writes]))
    return "\n\n".join(paragraphs)


def _coaching(finding: Finding) -> str:
    return f"{finding.slug}: {finding.coaching or _ADVICE.get(finding.slug, _UNKNOWN_ADVICE)}"


def _call(write: Write) -> str:
    return f"{write.name} {write.arguments}"


def _bullets(heading: str, items: list[str]) -> str:
    lines = list(dict.fromkeys(f"- {_line(item)}" for item in items))
    rest = [f"- and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
    return "\n".join([heading, *lines[:_MOST_LINES], *rest])


def _line(text: str) -> str:
    """One line that can neither start a paragraph of its own nor forge a marker."""
    line = " ".join(text.split())
    return defuse(line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…")
