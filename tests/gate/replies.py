"""Runs the machine for a test, with checks whose findings the test controls."""

import re
from dataclasses import dataclass
from itertools import pairwise

from trueloom.gate import Check, Finding, FinishReason, Gate, Limits, Start, ToolCall, Verdict

STEP_END, TIME_OUT = object(), object()


def _flag(slug, pattern, evidence, start=0):
    for found in re.compile(pattern).finditer(evidence.turn.reply, start):
        yield Finding(slug, found.start(), found.end(), "It says so.", f"Do not write {found[0]}.")


def _claims(evidence):
    """CLAIM is a fault in any step, until a call of `prove` has returned."""
    if not any(call.name == "prove" and call.result for call in evidence.turn.calls):
        yield from _flag("test.claim", "CLAIM", evidence)


def _gives_up(evidence):
    """QUIT is a fault only in the last step."""
    return _flag("test.quit", "QUIT", evidence, evidence.turn.last_step)


CHECKS = (Check("test.claim", _claims), Check("test.quit", _gives_up))


@dataclass(frozen=True)
class Played:
    streamed: str
    """What was shown before Finish."""
    shown: str
    no_retry: str | None
    intended: str
    verdict: Verdict


def apply(gate, event):
    if event is STEP_END:
        return gate.end_step()
    if event is TIME_OUT:
        return gate.time_out()
    return gate.tool_call(event) if isinstance(event, ToolCall) else gate.feed(event)


def play(*events, granted=True, reason=FinishReason.STOP, checks=CHECKS, limits=None, **start):
    gate = Gate(Start(**start), checks, limits or Limits())
    streamed = "".join(apply(gate, event) for event in events)
    report = gate.finish(reason)
    verdict = gate.decide(retry_granted=granted and report.no_retry is None)
    shown = streamed + report.text + verdict.text
    return Played(streamed, shown, report.no_retry, report.action, verdict)


def cut(text, offsets):
    edges = sorted({0, len(text), *(offset % (len(text) + 1) for offset in offsets)})
    return [text[start:end] for start, end in pairwise(edges)]
