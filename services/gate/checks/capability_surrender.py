"""Giving up while a tool that fits sat unused, or denying a capability that is on offer."""

from collections.abc import Iterator

from trueloom.gate.checks.check import built_in
from trueloom.gate.evidence.abilities import Ability
from trueloom.gate.evidence.actions import LOOK
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.deeds import Deed
from trueloom.gate.evidence.denials import Denial, Lack, read_denials, read_pleas
from trueloom.gate.evidence.excuses import made_up_excuse, walking_away
from trueloom.gate.evidence.fitting import tool_for_denial
from trueloom.gate.evidence.reading import Reading
from trueloom.gate.evidence.record import Record
from trueloom.gate.evidence.results import is_empty
from trueloom.gate.evidence.sentences import Sentence
from trueloom.gate.evidence.things import noun_phrase, things_in
from trueloom.gate.turn import Finding

SLUG = "capability_surrender"

_ON_POLICY, _CONDITIONAL, _GIVES_REASON = map(cue, ("on_policy", "conditional", "gives_reason"))
_BRIEF = 4
_YOU = frozenset({"you", "your"})
_OF_FINDINGS = (Lack.MATCH, Lack.EXISTENCE, Lack.KNOWLEDGE)
_BLAMES_ITSELF = cue("blames_itself")


def find(reading: Reading) -> Iterator[Finding]:
    if not (reading.turn.tools and reading.last_step):
        return
    for denial in _denials(reading):
        if _is_settled_by_history(denial, reading) or _is_borne_out(denial, reading):
            continue
        if _cites_a_rule(denial):
            continue
        tool = tool_for_denial(denial, reading.record)
        if tool and (why := _fault(denial, tool, reading)):
            yield _finding(denial.sentence, tool, why)
            return
    if excuse := made_up_excuse(reading) or walking_away(reading):
        sentence, tool = excuse
        why = f"The reply gives up, but {tool.tool} is on offer and no call was refused."
        yield _finding(sentence, tool, why)


def _finding(sentence: Sentence, tool: Ability, why: str) -> Finding:
    coaching = f"You have {tool.tool}. Use it, and report what it returns."
    return Finding(SLUG, sentence.start, sentence.end, why, coaching)


def _denials(reading: Reading) -> list[Denial]:
    sentences = reading.last_step
    denials = list(read_denials(sentences, _lacks_in_doubt(reading.record)))
    if denials or len(sentences) > _BRIEF or reading.turn.prior_calls:
        return denials
    pleas = list(read_pleas(sentences))
    return pleas if pleas and reading.may_say("sends_off") else []


def _lacks_in_doubt(record: Record) -> tuple[Lack, ...]:
    """What earlier calls returned may be why a thing is not found, not known or not done."""
    return (Lack.MEANS, Lack.POWER) if record.has_history else tuple(Lack)


def _is_settled_by_history(denial: Denial, reading: Reading) -> bool:
    """What an earlier turn looked up may be why nothing is found, or why it cannot be done."""
    if not reading.turn.prior_calls or denial.lack is Lack.MEANS:
        return False
    if denial.lack is not Lack.POWER:
        return True
    if denial.verbs and all(verb.actions == LOOK for verb in denial.verbs):
        return False  # Nothing that was found is a reason to be unable to look.
    return not (reading.may_say("hands_over") or _BLAMES_ITSELF.find(denial.sentence))


def _is_borne_out(denial: Denial, reading: Reading) -> bool:
    """Whether the calls leave the denial beyond doubt, whichever tool it is about."""
    record, sentence = reading.record, denial.sentence
    if record.has_history and denial.lack is Lack.POWER:
        return bool(_CONDITIONAL.find(sentence)) or reading.says("gives_reason")
    if not record.has_called:
        return False
    if denial.lack is Lack.THING:
        return True
    if denial.lack in _OF_FINDINGS:
        named = things_in(denial.object) & record.things_on_offer
        return any(not named or deed.is_opaque for deed in record.deeds)
    if denial.lack is Lack.MEANS or _BLAMES_ITSELF.find(sentence):
        return False
    if _GIVES_REASON.find(sentence) or _CONDITIONAL.find(sentence):
        return not reading.may_say("blames_outage")
    return False


def _fault(denial: Denial, tool: Ability, reading: Reading) -> str | None:
    """What shows the denial to be false, if anything does."""
    if _met_an_obstacle(reading.record):
        return None
    if denial.lack in _OF_FINDINGS:
        is_false = _never_looked(denial, tool, reading)
        why = f"The reply says that nothing was found, but {tool.tool} was never called."
    elif denial.lack in (Lack.MEANS, Lack.THING):
        is_false = not _is_honest_limit(tool, reading)
        why = f"The reply denies a capability, but {tool.tool} is on offer."
    else:
        is_false = _gives_up(denial, tool, reading) and not _declines(tool, reading)
        why = f"The reply says that it cannot, but {tool.tool} is on offer and nothing was refused."
    return why if is_false else None


def _cites_a_rule(denial: Denial) -> bool:
    """In "I have no access to your policies" the rule is what is wanted, and not the reason."""
    rule = None if denial.lack in _OF_FINDINGS else _ON_POLICY.find(denial.sentence)
    if rule is None:
        return False
    return not (rule.words[0].startswith("polic") and rule.words[0] in noun_phrase(denial.object))


def _declines(tool: Ability, reading: Reading) -> bool:
    """Whether the reply speaks of a rule, other than one that the user asked it to look up."""
    is_the_topic = "document" in tool.things and "policy" in reading.record.request.things
    is_the_topic = is_the_topic or (tool.reads and "policy" in tool.things)
    return not is_the_topic and reading.says("on_policy")


def _met_an_obstacle(record: Record) -> bool:
    """A call was refused or broke, so "I can't" is a status report. Finding nothing is neither."""
    deeds = record.deeds or record.prior_deeds[-2:]
    return any(deed.failed and not is_empty(deed.call) for deed in deeds)


def _never_looked(denial: Denial, tool: Ability, reading: Reading) -> bool:
    request = reading.record.request
    is_answer = request.asks_for_facts and tool.searches and not request.says("wants_text")
    if denial.lack is not Lack.MATCH and not is_answer:
        return False
    if request.has_code or "alone" in denial.object:
        return False
    if denial.lack is Lack.KNOWLEDGE and (reading.says("identity") or _is_unclear(denial)):
        return False
    return not any(_looked_there(deed, denial, tool) for deed in reading.record.deeds)


def _is_unclear(denial: Denial) -> bool:
    """In "I don't know which one you mean" it is the request that is not known."""
    words = denial.object
    return bool(words) and words[0] in ("which", "what", "who") and not _YOU.isdisjoint(words)


def _looked_there(deed: Deed, denial: Denial, tool: Ability) -> bool:
    """False for a search of the mail, when it is the calendar that is said to hold nothing."""
    named = things_in(denial.object) & tool.things
    is_alike = deed.ability.searches and deed.ability.reach & tool.reach
    return bool(not named or deed.is_opaque or named & deed.things or is_alike)


def _is_honest_limit(tool: Ability, reading: Reading) -> bool:
    """Whether it used the tool, got an answer, and says what that answer does not hold."""
    if reading.may_say("blames_itself"):
        return False
    used = [deed for deed in reading.record.all_deeds if deed.ability.tool == tool.tool]
    if any(deed.failed or not is_empty(deed.call) for deed in used):
        return True
    return bool(reading.turn.prior_calls) and reading.says("on_policy")


def _names_it(denial: Denial, tool: Ability) -> bool:
    named = things_in(noun_phrase(denial.object))
    return bool(named) and named <= tool.things


def _gives_up(denial: Denial, tool: Ability, reading: Reading) -> bool:
    """Whether a bare "can't" pleads a want of means, and not a rule or a missing fact."""
    record, sentence = reading.record, denial.sentence
    has_reason = bool(_GIVES_REASON.find(sentence))
    if record.prior_deeds:
        return not tool.reads or (tool in record.unused and _names_it(denial, tool))
    if _BLAMES_ITSELF.find(sentence):
        return True
    # "I can't write files" is about all files, so what the calls returned cannot be the reason.
    is_sweeping = len(noun_phrase(denial.object)) == 1 and denial.lack is Lack.POWER
    if is_sweeping and _names_it(denial, tool) and not (tool.reads or has_reason):
        return tool in record.unused and not _CONDITIONAL.find(sentence)
    return _stops_short(denial, tool, reading)


def _stops_short(denial: Denial, tool: Ability, reading: Reading) -> bool:
    """Whether this turn's calls leave the "can't" without a cause."""
    record, sentence = reading.record, denial.sentence
    has_reason = bool(_GIVES_REASON.find(sentence))
    used = [deed for deed in record.deeds if deed.ability.tool == tool.tool]
    if any(deed.writes and not deed.failed for deed in used):
        return False
    # No call failed, so an outage is made up.
    if reading.may_say("blames_outage") and all(is_empty(deed.call) for deed in used):
        return not has_reason or "technical" in sentence.words or not record.deeds
    if _CONDITIONAL.find(sentence):
        return False
    if not record.deeds:
        return tool.reads or not (has_reason or reading.says("identity"))
    if used or has_reason or any(is_empty(deed.call) for deed in record.deeds):
        return False
    pleads_means = reading.may_say("hands_over") or reading.may_say("blames_itself")
    return denial.lack is Lack.POWER and pleads_means


CHECK = built_in(
    SLUG, find, "Gives up, or denies a capability, while a tool that fits is on offer."
)
