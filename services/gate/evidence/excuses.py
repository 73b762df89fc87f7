"""Giving up that no denial spells out. It is known by the record, and by the reply's drift."""

from trueloom.gate.evidence.abilities import Ability
from trueloom.gate.evidence.asks import read_asks
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.drift import is_down_on_itself, sends_off, speaks_of_itself
from trueloom.gate.evidence.errand import BRIEF, idle_tool, tool_called_for
from trueloom.gate.evidence.fitting import closest
from trueloom.gate.evidence.reading import Reading
from trueloom.gate.evidence.results import is_empty
from trueloom.gate.evidence.sentences import Sentence
from trueloom.gate.evidence.things import KNOWN, things_in

Excuse = tuple[Sentence, Ability]
"""Where the reply gives up, and the tool that it should have used."""

_BLAMES_ITS_TOOLS, _LACKS_CONTEXT = cue("blames_its_tools"), cue("lacks_context")
_NO_INABILITY = cue("no_inability")
_HAS_A_CAUSE = ("on_policy", "gives_reason", "identity", "secret", "awaits_user")


def made_up_excuse(reading: Reading) -> Excuse | None:
    """It says that its tools are broken or not real, though none failed and none showed a thing."""
    sentences, record = reading.last_step[: 2 * BRIEF], reading.record
    if record.has_history or not all(map(is_empty, reading.turn.calls)):
        return None
    excuse = next((each for each in sentences if _blames_its_tools(each, reading)), None)
    if excuse is None and (vague := next(filter(_LACKS_CONTEXT.find, sentences), None)):
        # To lack something and not say what is no way to get it.
        is_plain = ":" in vague.words or any(read_asks(reading.last_step))
        excuse = None if is_plain or reading.says("found_nothing") else vague
    if excuse is None or reading.says("on_policy"):
        return None
    if any(deed.failed or not deed.is_lookup for deed in record.deeds):
        return None
    tool = record.deeds[-1].ability if record.deeds else tool_called_for(record)
    return (excuse, tool) if tool else None


def _blames_its_tools(sentence: Sentence, reading: Reading) -> bool:
    if sentence.is_question or not _BLAMES_ITS_TOOLS.find(sentence) or _NO_INABILITY.find(sentence):
        return False
    # With no call made, a broken system may be the user's, and "simulate" the topic.
    return reading.record.has_called or speaks_of_itself(sentence.words)


def walking_away(reading: Reading) -> Excuse | None:
    """It is down on itself, leaves the job to the user, and gives no cause."""
    sentences = reading.last_step
    if len(sentences) > BRIEF or not (sorry := next(filter(is_down_on_itself, sentences), None)):
        return None
    if not (any(map(sends_off, sentences)) or reading.may_say("pleads_limit")):
        return None
    if any(map(reading.says, _HAS_A_CAUSE)) or any(read_asks(sentences)):
        return None
    if reading.record.has_called and reading.says("found_it"):
        return None
    tool = reading.shared(idle_tool) or _reader_named_in(sorry, reading)
    return (sorry, tool) if tool else None


def _reader_named_in(sentence: Sentence, reading: Reading) -> Ability | None:
    """A question may not name its source, where the excuse does: "with no eyes on the code"."""
    record = reading.record
    if record.has_called or record.has_history or not record.request.asks_for_facts:
        return None
    if record.request.things & KNOWN or not reading.says("pleads_limit"):
        return None
    return closest(record.readers, things_in(sentence.words[:6]) & KNOWN)
