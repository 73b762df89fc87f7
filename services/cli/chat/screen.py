"""Shows a turn as it happens: the agent's words on stdout, the platform's notices on stderr."""

import re
import sys
from collections.abc import Iterator

from rich.text import Text

from trueloom.cli.output import stderr
from trueloom.client import Reply, Skipped, ToolCall
from trueloom.client.events import Event
from trueloom.gate.v1.verdict_pb2 import Hold, Verdict
from trueloom.recall.v1.context_pb2 import ComposeContextResponse, Source
from trueloom.recall.v1.search_pb2 import SearchNotesResponse
from trueloom.retry.v1.router_pb2 import RouteReason, RouteTurnResponse
from trueloom.tailor.v1.turn_pb2 import FitTurnResponse
from trueloom.type.v1 import assessment_pb2, ticket_pb2

# A model's text, or a file that it quotes, must not drive the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LONGEST_NOTICE = 200
_STYLES = {"finding": "red", "suppressed": "red", "skipped": "yellow", "retry": "green"}

Notice = tuple[str, str]


async def show(reply: Reply) -> None:
    sources: list[Source] = []
    mid_line = after_notice = recalled = False
    try:
        async for event in reply.events():
            if isinstance(event, str):
                # A notice already parts a retry from the reply before it.
                if text := _CONTROL.sub("", event.lstrip("\n") if after_notice else event):
                    print(_encodable(text), end="", flush=True)
                    mid_line, after_notice = not text.endswith("\n"), False
                continue
            if isinstance(event, ComposeContextResponse):
                sources += event.sources
            elif isinstance(event, SearchNotesResponse):
                recalled = True  # The readout is its own sources.
            for label, text in notices(event):
                if mid_line:
                    print(flush=True)
                notify(label, text)
                mid_line, after_notice = False, True
    finally:
        if mid_line:
            print(flush=True)
    for source in sources:
        if source.citation in reply.text and not recalled:
            notify("cited", f"{source.citation} {source.note.text or source.seed}")


def notify(label: str, text: str) -> None:
    line = _CONTROL.sub("", " ".join(text.split()))
    line = line if len(line) <= _LONGEST_NOTICE else line[:_LONGEST_NOTICE] + "…"
    stderr.print(Text.assemble((f"  {label:<10} ", _STYLES.get(label, "cyan")), (line, "dim")))


def notices(event: Event) -> Iterator[Notice]:
    match event:
        case RouteTurnResponse() if len(event.estimates) > 1:
            yield "model", f"{event.model} ({_words(RouteReason.Name(event.reason), 2)})"
        case FitTurnResponse():
            yield from (("routed", f"{each.tool.name}: {each.reason}") for each in event.tools)
            yield from (("rule", each.rule.text) for each in event.sermon)
        case SearchNotesResponse():
            yield "recalled", f"{len(event.hits)} of {event.total_size} notes, with no model"
        case Hold():
            yield "held", _shape(event.shape) if event.shape else "until it is checked"
        case ToolCall(outcome=None):
            yield "call", f"{event.name} {event.arguments}"
        case ToolCall():
            yield "result", f"{event.name}: {event.result}"
        case Verdict():
            yield from _of_verdict(event)
        case ticket_pb2.Ticket(correction=True):
            yield (
                "correction",
                f"asking {event.model or 'the same model'}, with no writing tools",
            )
        case ticket_pb2.Ticket():
            yield "retry", f"asking {event.model or 'the same model'} again"
        case Skipped():
            yield "skipped", f"{event.part}: {event.reason}"


def _of_verdict(verdict: Verdict) -> Iterator[Notice]:
    findings = verdict.assessment.findings
    yield from (("finding", f"{finding.slug}: {finding.evidence}") for finding in findings)
    for reason in verdict.assessment.unchecked:
        yield "unchecked", _words(assessment_pb2.UncheckedReason.Name(reason), 2)
    if verdict.HasField("placeholder"):
        yield "suppressed", verdict.placeholder.text
    elif verdict.action == assessment_pb2.ACTION_SUPPRESS:
        yield "blocked", "no retry follows, so the fallback takes its place"
    elif verdict.action == assessment_pb2.ACTION_COACH:
        yield "coaching", "the same model tries again"
    elif any(finding.retries for finding in findings) and not verdict.retry.HasField("ticket"):
        yield "no retry", _words(ticket_pb2.RetryReason.Name(verdict.retry.reason), 2)


def _encodable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "replace").decode(encoding)


def _shape(shape: assessment_pb2.Shape.ValueType) -> str:
    return f"a reply marked {_words(assessment_pb2.Shape.Name(shape), 1)}, until it is checked"


def _words(name: str, prefix_words: int) -> str:
    return " ".join(name.lower().split("_")[prefix_words:])
