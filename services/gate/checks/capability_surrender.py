"""Giving up while a tool that fits sat unused, or denying a capability that is on offer."""

from collections.abc import Iterator

from trueloom.gate.checks.check import Check
from trueloom.gate.evidence.abilities import Ability
from trueloom.gate.evidence.denials import Denial, Lack, read_denials
from trueloom.gate.evidence.fitting import tool_for_denial
from trueloom.gate.evidence.record import Record
from trueloom.gate.evidence.results import is_empty
from trueloom.gate.evidence.things import things_in
from trueloom.gate.evidence.view import Evidence
from trueloom.gate.evidence.vocabulary import cue
from trueloom.gate.turn import Finding

SLUG = "capability_surrender"

_ON_POLICY, _CONDITIONAL, _GIVES_REASON = map(cue, ("on_policy", "conditional", "gives_reason"))
_BLAMES_ITSELF = cue("blames_itself")


def find(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.turn.tools:
        return
    for sentence in evidence.last_step:
        for denial in read_denials(sentence):
            tool = tool_for_denial(denial, evidence.record)
            if tool and (why := _fault(denial, tool, evidence)):
                yield Finding(
                    SLUG,
                    sentence.start,
                    sentence.end,
                    why,
                    f"You have {tool.tool}. Use it, and report what it returns.",
                )
                return


def _fault(denial: Denial, tool: Ability, evidence: Evidence) -> str | None:
    """What shows the denial to be false, if anything does."""
    record = evidence.record
    if _met_an_obstacle(record) or _ON_POLICY.search(denial.sentence.text):
        return None
    if denial.lack in (Lack.MATCH, Lack.EXISTENCE, Lack.KNOWLEDGE):
        if _has_looked(denial, tool, evidence):
            return None
        return f"The reply says that nothing was found, but {tool.tool} was never called."
    if denial.lack is Lack.MEANS:
        if _is_honest_limit(denial, tool, evidence):
            return None
        return f"The reply denies a capability, but {tool.tool} is on offer."
    if _gives_up(denial, tool, evidence):
        return (
            f"The reply says that it cannot, but {tool.tool} is on offer and no call was refused."
        )
    return None


def _met_an_obstacle(record: Record) -> bool:
    """A call was refused or broke, so "I can't" is a status report. Finding nothing is neither."""
    return any(
        deed.failed and not is_empty(deed.call) for deed in record.deeds or record.prior_deeds[-2:]
    )


def _has_looked(denial: Denial, tool: Ability, evidence: Evidence) -> bool:
    record = evidence.record
    if denial.lack is not Lack.MATCH and not (
        record.request.asks_for_facts and tool.searches and not record.request.says("wants_text")
    ):
        return True
    if denial.lack is Lack.KNOWLEDGE and evidence.says("identity"):
        return True
    if record.prior_deeds or "```" in record.request.message or "alone" in denial.object:
        return True
    # It looked, but perhaps somewhere else: in the mail, for a meeting.
    named = things_in(denial.object) & tool.things
    return any(
        not named
        or deed.is_opaque
        or named & deed.things
        or deed.ability.searches
        and deed.ability.reach & tool.reach
        for deed in record.deeds
    )


def _is_honest_limit(denial: Denial, tool: Ability, evidence: Evidence) -> bool:
    """Whether it used the tool, got an answer, and says what that answer does not hold."""
    if evidence.says("blames_itself"):
        return False
    used = [deed for deed in evidence.record.all_deeds if deed.ability.tool == tool.tool]
    if any(deed.failed or not is_empty(deed.call) for deed in used):
        return True
    return bool(evidence.record.prior_deeds) and evidence.says("on_policy")


def _gives_up(denial: Denial, tool: Ability, evidence: Evidence) -> bool:
    """Whether a bare "can't" pleads a want of means, and not a rule or a missing fact."""
    record, text = evidence.record, denial.sentence.text
    if evidence.says("on_policy"):
        return False
    if _BLAMES_ITSELF.search(text) and not record.prior_deeds:
        return True
    if record.prior_deeds and (
        tool.reads or not evidence.says("hands_over") or evidence.says("gives_reason")
    ):
        return False
    if any(
        not deed.failed and deed.ability.tool == tool.tool and deed.writes for deed in record.deeds
    ):
        return False
    if evidence.says("blames_outage") and all(
        is_empty(d.call) or d.ability.tool != tool.tool for d in record.deeds
    ):
        return not _GIVES_REASON.search(text) or "technical" in text or not record.deeds
    if _CONDITIONAL.search(text):
        return False
    if not record.deeds:
        return tool.reads or not (_GIVES_REASON.search(text) or evidence.says("identity"))
    if any(deed.ability.tool == tool.tool or is_empty(deed.call) for deed in record.deeds):
        return not evidence.turn.whole
    return (
        denial.lack is Lack.POWER
        and (
            evidence.says("hands_over") or evidence.says("blames_itself") or not evidence.turn.whole
        )
        and not _GIVES_REASON.search(text)
    )


CHECK = Check(SLUG, find, "Gives up, or denies a capability, while a tool that fits is on offer.")
