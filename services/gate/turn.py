"""What the machine hands to the checks, and what they hand back."""

from dataclasses import dataclass, replace
from enum import StrEnum

from trueloom.formats.tools import Tool, ToolCall


class Shape(StrEnum):
    """What a reply says that it is."""

    RESULT = "result"
    REPORT = "report"
    QUESTION = "question"
    BLOCKED = "blocked"
    PROPOSAL = "proposal"
    CHAT = "chat"


class Policy(StrEnum):
    """What a finding leads to."""

    BLOCK = "block"
    RETRY = "retry"
    RECORD = "record"
    OFF = "off"


@dataclass(frozen=True, slots=True)
class Finding:
    """One fault. `reply[start:end]` is the text at fault; on the wire the offsets count bytes."""

    slug: str
    start: int = 0
    end: int = 0
    evidence: str = ""
    coaching: str = ""
    retries: bool = True
    """Set from the policy for the slug, whatever the check gave."""
    blocks: bool = False
    """The same. Its text is withheld even if no retry is granted."""

    def under(self, policy: Policy) -> "Finding":
        blocks = policy is Policy.BLOCK
        return replace(self, retries=blocks or policy is Policy.RETRY, blocks=blocks)


@dataclass(frozen=True, slots=True)
class Turn:
    """Everything that is known of a turn."""

    user_message: str = ""
    reply: str = ""
    """The text of every step, with markers and scaffolding stripped."""
    tools: tuple[Tool, ...] = ()
    calls: tuple[ToolCall, ...] = ()
    prior_calls: tuple[ToolCall, ...] = ()
    shape: Shape | None = None
    last_step: int = 0
    """Where in `reply` the last step starts."""
    broken_scaffolding: tuple[tuple[int, int], ...] = ()
    """Spans of `reply` that opened as scaffolding and could not be read as such."""
    whole: bool = True
    """False when guarded mode asks about one sentence, and more may follow it."""
    system: str = ""
    history: tuple[tuple[str, str], ...] = ()
    """Earlier messages as (role, text). Never quote them or `system`: they may be private."""
    context_cut: bool = False
    """The system prompt, the history or the earlier calls were too long to be kept whole."""
    prior_calls_unknown: bool = False
