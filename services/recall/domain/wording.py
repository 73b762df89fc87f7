"""How stored text is set into a reply for a person, so that it cannot pass for the reply's own.

Every line of it is quoted, so only code starts a line, and it cannot open a citation or a marker.
This changes less than `runtime.fencing` does for prompts, since a person should read a note as it
was written.
"""

import re
import unicodedata

from trueloom.recall.domain.notes import ApprovalMode, Delegation, Note

_FORGERY = re.compile(r"\W{0,40}(?:note|space|manifestation)\W{0,40}:|\s*\[\s*[a-z]+\s*[:\]]", re.I)
_BRACKET = re.compile(r"[\[［](?=(.{0,120}))")
# What could move a terminal's cursor or reverse the text around it.
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_APPROVALS = {
    ApprovalMode.ASK: "asking before each use",
    ApprovalMode.NOTIFY: "telling you after each use",
    ApprovalMode.AUTOMATIC: "without asking or telling",
}


def quoted(text: str) -> str:
    return "\n".join(f"> {_harmless(line)}" for line in text.strip().splitlines())


def inline(text: str) -> str:
    """For a name that stands in a line of ours, where any bracket could join up with the next."""
    return _CONTROL.sub("\ufffd", " ".join(text.split())).replace("[", "⟦").replace("［", "⟦")


def citation(note: Note) -> str:
    return f"[note:{note.id}]"


def label(note: Note) -> str:
    return f"{'personal ' if note.notebook.personal else ''}note #{note.number}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def share(shown: int, total: int, noun: str) -> str:
    """ "3 notes" if that is all of them, and otherwise "20 of 143 notes"."""
    return counted(total, noun) if shown == total else f"{shown} of {counted(total, noun)}"


def grant(delegation: Delegation) -> str:
    return f"use {inline(delegation.capability)}, {_APPROVALS[delegation.approval_mode]}"


def _harmless(line: str) -> str:
    return _BRACKET.sub(_defused, _CONTROL.sub("\ufffd", line))


def _defused(bracket: re.Match[str]) -> str:
    """Judges what follows as the eye reads it: a wide letter as plain, an unseen one as absent."""
    after = unicodedata.normalize("NFKC", bracket[1])
    seen = "".join(c for c in after if unicodedata.category(c) not in ("Cf", "Mn"))
    return "⟦" if _FORGERY.match(seen) else bracket[0]
