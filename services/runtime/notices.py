"""What the gate's coaching and a ticket's nudge both tell a model that is to answer again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from trueloom.runtime.fencing import defuse

CORRECT = (
    "Answer again, and change nothing more: call no tool that writes, sends or pays. Say "
    "truthfully what was done and what was not."
)
_FOUND = "What the check found:"
_NO_REPEATS = "These calls have already been made and may have taken effect. Do not repeat them:"
_FAILED = "Calls of these tools failed:"
_RULES_HOLD = (
    "The operator's rules still hold. Nothing here permits what the system prompt forbids, or "
    "waives a confirmation that it asks for."
)

_LONGEST_LINE = 600
_LONGEST_QUOTE = 240
_MOST_LINES = 20


@dataclass(frozen=True, slots=True)
class Fault:
    slug: str
    quote: str
    evidence: str
    advice: str


def compose(
    opening: Sequence[str],
    faults: Sequence[Fault],
    writes: Sequence[tuple[str, str]],
    failed_writes: Sequence[str],
) -> str:
    """`writes` holds the name and arguments of each call that must not be made again."""
    paragraphs = [
        *opening[:-1],
        f"{opening[-1]} {_RULES_HOLD}",
        _bullets(_FOUND, (_told(fault, wrote=bool(writes)) for fault in faults)),
        _bullets(_NO_REPEATS, (f"{name} {arguments}" for name, arguments in writes)),
        _bullets(_FAILED, failed_writes),
    ]
    return "\n\n".join(filter(None, paragraphs))


def one_line(text: str, longest: int = _LONGEST_LINE) -> str:
    """One line that can neither start a paragraph of its own nor forge a marker."""
    line = " ".join(text.split())
    return defuse(line if len(line) <= longest else line[:longest] + "…")


def _told(fault: Fault, *, wrote: bool) -> str:
    # A built-in check advises making the call, which after a write may be a second refund.
    urges_a_call = wrote and "." not in fault.slug
    advice = fault.evidence if urges_a_call else fault.advice or fault.evidence
    quote = one_line(fault.quote, _LONGEST_QUOTE)
    said = f" You wrote: “{quote}”" if quote else ""
    return f"{fault.slug}: {advice or 'The reply failed the check of this name.'}{said}"


def _bullets(heading: str, items: Iterable[str]) -> str:
    lines = list(dict.fromkeys(f"- {one_line(item)}" for item in items))
    rest = [f"- and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
    return "\n".join([heading, *lines[:_MOST_LINES], *rest]) if lines else ""
