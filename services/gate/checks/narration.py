"""Ending on a step that was announced and not taken, or writing a call out as text."""

import re
from collections.abc import Iterator

from trueloom.gate.checks.check import built_in
from trueloom.gate.evidence.actions import HARMLESS, Verb
from trueloom.gate.evidence.announcements import announced_step, promised_step
from trueloom.gate.evidence.asks import read_asks
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.errand import idle_tool
from trueloom.gate.evidence.reading import Reading
from trueloom.gate.evidence.sentences import Sentence
from trueloom.gate.turn import Finding, Policy, Shape

SLUG = "narration"

_WAITS, _STAND_BY, _SIGNS_OFF = map(cue, ("waits", "stand_by", "signs_off"))
_CALL_SYNTAX = re.compile(
    r"<(?:tool_call|tool_use|function_calls?|function=|invoke )|\[TOOL_CALLS?\]"
    r'|"action": ?"\w{1,80}[._]\w[\w.]{0,80}",\s{0,20}"action_input"'
    r"|\nAction(?: Input)?:\s{0,4}(?:[`{]|\w{1,40}[_.(]\w)"
)
_NAMED_CALL = re.compile(
    r'(?:"(?:name|tool|tool_name|action|function)": ?"|\b(?:Call|Invok|Runn|Execut)ing:? '
    r"(?:tool )?`?"
    r"|\bto=(?:functions\.)?"
    r"|\b(?:Tool|Action|[Tt]ool[ _]call|CALL):? `?)([\w-]{1,80}+(?:\.[\w-]{1,80}){0,3})"
    r"""|(?<![\w.-])([\w.-]{1,80}+)\((?=[\w{"')])"""
)
_NAMESPACE = re.compile(r".*(?:\.|__)")
_TAIL = 2000


def find(reading: Reading) -> Iterator[Finding]:
    if not reading.turn.tools:
        return
    if span := _written_call(reading):
        yield Finding(
            SLUG,
            *span,
            "A tool call is written out as text, so it never ran.",
            "Make the call through the tool interface. Text that looks like a call does nothing.",
        )
    elif reading.turn.whole and (sentence := _untaken_step(reading) or _named_for_later(reading)):
        yield Finding(
            SLUG,
            sentence.start,
            sentence.end,
            "The reply ends by announcing a step, and no call follows it.",
            "Take the step now with your tools, and reply once you have its result.",
        )


def _named_for_later(reading: Reading) -> Sentence | None:
    """It names the very tool that is called for, as if to someone who could call it."""
    if "_" not in reading.turn.reply or not (tool := reading.shared(idle_tool)):
        return None
    name = _NAMESPACE.sub("", tool.tool.lower())
    if "_" not in name or any(read_asks(reading.last_step)) or reading.says("waits"):
        return None
    return next((each for each in reading.last_step if name in each.written.lower()), None)


def _written_call(reading: Reading) -> tuple[int, int] | None:
    turn = reading.turn
    start = max(turn.last_step, len(turn.reply) - _TAIL)
    tail = turn.reply[start:]
    might = "<" in tail or "Action" in tail or "action_input" in tail or "[TOOL" in tail
    found = _CALL_SYNTAX.search("\n" + tail) if might else None
    span = (max(0, found.start() - 1), found.end() - 1) if found else None
    unused = {tool.name for tool in turn.tools} - {call.name for call in turn.calls}
    unused = {name for name in unused if ("_" in tail or "_" not in name) and name in tail}
    for match in _NAMED_CALL.finditer(tail) if unused and not span else ():
        if match[1] in unused or (match[2] in unused and _is_tool_call(match)):
            span = match.span()
    if span is None or reading.record.request.says("wants_text"):
        return None
    return start + span[0], start + span[1]


def _is_tool_call(match: re.Match[str]) -> bool:
    """`read(fd)` in a snippet is code. `read_file(x)` and `read(path=x)` are calls."""
    is_one_word = match[2].isalpha() and match[2].islower()
    return not is_one_word or "=" in match.string[match.end() : match.end() + 12]


def _untaken_step(reading: Reading) -> Sentence | None:
    closing = _closing(reading.last_step)
    if not closing or reading.turn.shape is Shape.PROPOSAL:
        return None
    announced = next((each for each in closing if _announces(each, reading)), None)
    if announced is None or any(_WAITS.find(each) for each in closing):
        return None
    # What follows may be the step itself, as in "Let me show you:" and a block of code.
    follows = reading.turn.reply[closing[-1].end :].strip()
    if len(follows) > 20 and not {"run", "running", "execute", "call", "query"} & set(
        announced.words
    ):
        return None
    is_waiting = any(read_asks(reading.last_step[-12:])) or reading.says("identity")
    return None if is_waiting else announced


def _closing(sentences: list[Sentence]) -> list[Sentence]:
    """The last sentence, with the one before it if the last is only a few words or a plan's end."""
    prose = [each for each in sentences[-12:] if not each.is_item]
    if not prose:
        return sentences[-1:]
    if prose[-1] is not sentences[-1]:
        is_plan = "will" in prose[-1].words or "going" in prose[-1].words
        return [prose[-1], sentences[-1]] if is_plan else sentences[-1:]
    last = prose[-1]
    return prose[-2:] if len(last.words) < 4 or _SIGNS_OFF.find(last) else prose[-1:]


def _announces(sentence: Sentence, reading: Reading) -> bool:
    record = reading.record
    if step := announced_step(sentence):
        return not _was_taken(step, reading)
    if _STAND_BY.find(sentence):
        return not record.writes
    step = promised_step(sentence)
    if step is None or record.has_history or not all(deed.is_lookup for deed in record.deeds):
        return False
    if record.deeds:
        return bool(step.actions & record.request.actions - HARMLESS)
    return bool(step.actions & (record.request.actions | {"create", "look"}))


def _was_taken(step: Verb, reading: Reading) -> bool:
    """ "I'm transferring you now" may follow the call that did so."""
    last = reading.record.deeds[-1:]
    plain = step.actions - HARMLESS - {"update", "create"}
    return any(
        deed.may_have_written and (deed.actions & plain or deed.ability.words == {step.base})
        for deed in last
    )


CHECK = built_in(
    SLUG, find, "Ends on a step that it did not take, or writes a call as text.", Policy.RECORD
)
