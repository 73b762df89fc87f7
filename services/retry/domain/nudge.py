"""Writes what the platform tells a model that is to answer a turn again."""

from collections.abc import Sequence

from trueloom.retry.domain.turn import LedgerFinding, LedgerTurn
from trueloom.runtime import notices
from trueloom.runtime.fencing import block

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

# A finding's own words quote the turn, so a private turn keeps none. The retry still has the
# conversation, which the backend holds, so naming the kind of fault is enough to find it there.
_FAULT_AND_REMEDY = {
    "capability_surrender": ("gave up while a fitting tool sat unused", "Call it first."),
    "operator_deflection": (
        "asked the user for something that you can find out or were already told",
        "Look it up and go ahead.",
    ),
    "unbacked_claim": (
        "claimed an action that no successful tool call performed",
        "Make the call, or say that it has not been done.",
    ),
    "shape_fraud": ("declared a result but called no tool", "Do the work, then report it."),
    "tool_contradiction": (
        "contradicted a tool's result",
        "Read the results again and report failures as failures.",
    ),
    "ungrounded_value": (
        "stated a value that nothing in the turn holds",
        "Give only values that you were told or looked up.",
    ),
    "narration": ("announced a step and did not take it", "Make the call itself."),
    "off_spec": ("was empty or its markers were broken", "Write a whole reply."),
}
_UNKNOWN = ("failed the check of this name", "Find the cause and avoid it.")


def compose_nudge(
    turn: LedgerTurn,
    complaint: str | None = None,
    *,
    correction: bool = False,
    failed_writes: Sequence[str] = (),
) -> str:
    """The nudge for a fault that the gate caught or, given a complaint, for a flag."""
    opening = [_CAUGHT if complaint is None else _FLAGGED]
    if complaint and not turn.private:
        opening.append(block("complaint", notices.one_line(complaint)))
    opening.append(notices.CORRECT if correction else _TASK)
    reply = (turn.reply or "").encode()
    faults = [_fault(finding, reply) for finding in turn.faults]
    writes = [(write.name, write.arguments) for write in turn.writes]
    return notices.compose(opening, faults, writes, failed_writes)


def _fault(finding: LedgerFinding, reply: bytes) -> notices.Fault:
    fault, remedy = _FAULT_AND_REMEDY.get(finding.slug, _UNKNOWN)
    return notices.Fault(
        finding.slug,
        quote=reply[max(finding.start, 0) : max(finding.end, 0)].decode(errors="ignore"),
        evidence=finding.evidence or f"The reply {fault}.",
        advice=finding.coaching or f"The reply {fault}. {remedy}",
    )
