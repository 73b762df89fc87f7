"""What a suppressed and retried turn leaves in traces, logs and metrics."""

import json
from types import SimpleNamespace

import pytest

from tests.support.databases import new_database
from tests.support.processes import Server
from tests.system import collector, turns
from tests.system.api import Api
from trueloom.type.v1.assessment_pb2 import ACTION_SUPPRESS

TRACE, WORKERS_TRACE, CALLER = "a1" * 16, "b2" * 16, "c3" * 8
STREAM_REPLY = "trueloom.gate.v1.GateService/StreamReply"
REPORT_TURN = "trueloom.retry.v1.RetryService/ReportTurn"


def in_trace(api, trace):
    return api.sending([("traceparent", f"00-{trace}-{CALLER}-01")])


def suppress_and_retry(first, second, conversation):
    _, verdict = turns.gated(first, turns.surrender(turns.context(conversation)))
    assert verdict.action == ACTION_SUPPRESS
    turns.gated(second, turns.answer(turns.begin(second, verdict.retry.ticket)))


@pytest.fixture(scope="module")
def seen(cluster):
    """Runs two turns. One is retried in its own trace, and one by a worker in another."""
    with collector.over_grpc() as otlp:
        common = {"OTEL_EXPORTER_OTLP_ENDPOINT": otlp.endpoint, "log_level": "debug"}
        url = new_database(cluster, "retry")
        with (
            Server("serve", "retry", database_url=url, **common) as retry,
            Server(
                "serve", "gate", retry_address=retry.address, report_timeout_seconds=30, **common
            ) as gate,
            Api.at({"gate": gate.address, "retry": retry.address}) as api,
        ):
            suppress_and_retry(in_trace(api, TRACE), in_trace(api, TRACE), "inline")
            suppress_and_retry(api, in_trace(api, WORKERS_TRACE), "queued")
            logs, metrics = gate.output + retry.output, gate.scrape() + retry.scrape()
    # Both processes have stopped, and a stop flushes their spans.
    return SimpleNamespace(otlp=otlp, logs=logs, metrics=metrics)


def spans_of(seen, trace):
    spans = seen.otlp.spans()
    return {s.span_id.hex(): (service, s) for service, s in spans if s.trace_id.hex() == trace}


def path_to(span_id, spans):
    """The services and names from the caller's span down. A missing parent is a KeyError."""
    if span_id == CALLER:
        return ()
    service, span = spans[span_id]
    return (*path_to(span.parent_span_id.hex(), spans), (service, span.name))


def test_the_callers_trace_runs_through_gate_retry_and_the_database(seen):
    spans = spans_of(seen, TRACE)
    paths = {span_id: path_to(span_id, spans) for span_id in spans}
    to_the_database = [
        paths[span_id]
        for span_id, (_, span) in spans.items()
        if collector.attributes(span).get("db.system.name") == "postgresql"
    ]
    assert (("trueloom-gate", STREAM_REPLY), ("trueloom-retry", REPORT_TURN)) in {
        (path[0], path[-2]) for path in to_the_database
    }


def test_the_trace_has_both_verdicts(seen):
    events = [event for _, span in spans_of(seen, TRACE).values() for event in span.events]
    events.sort(key=lambda event: event.time_unix_nano)
    assert [collector.attributes(e)["trueloom.gate.action"] for e in events] == [
        "suppress",
        "deliver",
    ]


def test_a_retry_in_another_trace_links_to_its_first_turn(seen):
    links = [link for _, span in spans_of(seen, WORKERS_TRACE).values() for link in span.links]
    (first_trace,) = {link.trace_id.hex() for link in links}
    assert first_trace not in (TRACE, WORKERS_TRACE)
    first = spans_of(seen, first_trace)
    assert {link.span_id.hex() for link in links} <= first.keys()
    assert STREAM_REPLY in {span.name for _, span in first.values()}


def test_background_work_starts_no_traces_of_its_own(seen):
    roots = {span.name for _, span in seen.otlp.spans() if not span.parent_span_id}
    assert roots == {STREAM_REPLY}


def test_every_log_line_is_json_and_a_calls_lines_name_its_span(seen):
    lines = [json.loads(line) for line in seen.logs.splitlines()]
    assert all(line.keys() >= {"event", "level", "timestamp"} for line in lines)
    in_the_trace = {line["span_id"] for line in lines if line.get("trace_id") == TRACE}
    assert in_the_trace
    assert in_the_trace <= spans_of(seen, TRACE).keys()


@pytest.mark.parametrize("word", turns.TELLTALES)
def test_no_text_of_the_turn_is_in_a_span_a_log_or_a_metric(seen, word):
    assert word.lower() not in f"{seen.otlp.exports}{seen.logs}{seen.metrics}".lower()


def test_the_standard_settings_choose_the_protocol_and_the_name():
    with collector.over_http() as otlp:
        settings = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": otlp.endpoint,
            "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
            "OTEL_SERVICE_NAME": "front-gate",
        }
        with Server("serve", "gate", **settings) as gate, Api.at(gate.address) as api:
            turns.gated(api, turns.answer(turns.context("chat")))
    assert [(service, span.name) for service, span in otlp.spans()] == [
        ("front-gate", STREAM_REPLY)
    ]
