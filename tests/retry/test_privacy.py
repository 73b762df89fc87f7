from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc

from tests.retry.backend import DEFLECTION, REFUND, Backend, reason
from tests.support.calls import refused
from tests.support.databases import new_database, psql
from tests.support.processes import Server
from trueloom.runtime.channels import open_blocking_channel

WORD = "zugzwangery"
PRIVATE = {"private": True}


class Collector(trace_service_pb2_grpc.TraceServiceServicer):
    def __init__(self):
        self.spans = []

    def Export(self, request, _):
        for resource in request.resource_spans:
            self.spans += [span for scope in resource.scope_spans for span in scope.spans]
        return trace_service_pb2.ExportTraceServiceResponse()


@contextmanager
def collecting_spans():
    """Yields the spans so far, and the settings that make a server send them here."""
    collector, receiver = Collector(), grpc.server(ThreadPoolExecutor(1))
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(collector, receiver)
    port = receiver.add_insecure_port("127.0.0.1:0")
    receiver.start()
    try:
        yield collector.spans, {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}"}
    finally:
        receiver.stop(0).wait()


def converse(backend, conversation, *, private):
    """Puts the word in every field that holds a turn's text. Only a first report says private."""
    text = {"user_message": f"Translate {WORD}", "reply": f"Is it {WORD}?"}
    finding = DEFLECTION | {"evidence": WORD, "coaching": WORD}
    write = REFUND | {"arguments": WORD, "result": WORD}
    faulty = text | {"assessment": {"findings": [finding], "writes": [write]}}
    context = {"conversation_id": conversation, "private": private}

    backend.route("t0", context=context, user_message=WORD, candidates=["small"])
    backend.report("t0", context=context, **text)
    backend.report_fault("t1", context=context, action="ACTION_COACH", **faulty)
    backend.grant("t1", conversation=conversation, attempt=2, **faulty)
    ticket = backend.begin(
        backend.flag("t1", conversation=conversation, complaint=WORD).decision.ticket
    )
    backend.report_fault(
        "r1", conversation=conversation, context={"ticket": {"id": ticket.id}}, **faulty
    )


def test_a_private_word_reaches_no_file_log_span_or_metric_though_an_open_one_is_stored(
    own_cluster, tenant
):
    url = new_database(own_cluster, "retry")

    def files_with_the_word():
        psql(own_cluster, url, "CHECKPOINT")
        files = [path for path in own_cluster.folder.rglob("*") if path.is_file()]
        return [path for path in files if WORD.encode() in path.read_bytes()]

    with (
        collecting_spans() as (spans, exporting),
        Server("serve", "retry", database_url=url, log_level="debug", **exporting) as server,
        open_blocking_channel(server.address) as channel,
    ):
        backend = Backend(channel, tenant)
        backend.set_policy(retry_after_writes=True)
        converse(backend, "private", private=True)
        assert not files_with_the_word()
        converse(backend, "open", private=False)
        assert files_with_the_word()
        assert server.logs("retry answered")
        assert WORD not in server.output + server.scrape()

    assert spans
    assert WORD not in str(spans)


def test_a_retry_links_to_the_trace_of_its_first_turn(retry_server, tenant):
    first_trace = "4bf92f3577b34da6a3ce929d0e0e4736"
    traced = (*tenant.backend, ("traceparent", f"00-{first_trace}-00f067aa0ba902b7-01"))
    with (
        collecting_spans() as (spans, exporting),
        Server("serve", "retry", **retry_server.settings, **exporting) as server,
        open_blocking_channel(server.address) as channel,
    ):
        backend = Backend(channel, tenant)
        backend.answer(backend.begin(Backend(channel, tenant, metadata=traced).grant()))

    links = {(s.name.split("/")[-1], link.trace_id.hex()) for s in spans for link in s.links}
    assert links == {("BeginRetry", first_trace), ("ReportTurn", first_trace)}


def test_a_private_turn_is_retried_privately_when_the_caller_drops_the_flag(backend):
    ticket = backend.begin(backend.grant(context=PRIVATE))
    backend.report("r1", context={"ticket": {"id": ticket.id}, "private": False})

    retry = backend.turn("r1")
    assert (ticket.private, retry.private, retry.reply, retry.user_message) == (True, True, "", "")


def test_the_stored_ticket_outranks_what_its_id_says_of_privacy(backend):
    granted_openly = backend.grant()
    ticket = backend.begin(backend.flag("t1", private=True, complaint=WORD).decision.ticket)
    backend.report("r1", context={"ticket": {"id": granted_openly.id}})

    assert WORD not in ticket.nudge
    assert (backend.turn("r1").private, backend.turn("r1").reply) == (True, "")


def test_nothing_derived_from_a_private_turns_text_is_kept(backend):
    backend.grant(context=PRIVATE, user_message="Debug my python script")

    turn = backend.turn("t1")
    [finding] = turn.assessment.findings
    assert (turn.task, finding.end, finding.evidence) == ("general", 0, "")
    routed = backend.route(context=PRIVATE, user_message="Debug this", candidates=["small"])
    assert routed.task == "general"


def test_a_private_nudge_still_names_the_fault_and_the_writes(backend):
    backend.set_policy(retry_after_writes=True)
    ticket = backend.grant(context=PRIVATE, assessment={"writes": [REFUND]})

    assert "operator_deflection: The reply asked the user for something" in ticket.nudge
    assert ticket.nudge.endswith("Do not repeat them:\n- refund")


def test_a_private_turn_goes_only_to_a_model_that_is_fit_for_it(backend):
    backend.set_policy(models=[{"name": "hosted"}])
    assert reason(backend.report_fault("t1", context=PRIVATE)) == "no_private_model"
    assert reason(backend.flag("t1").decision) == "no_private_model"
    with refused("PRIVATE_TURN", "candidates"):
        backend.route(context=PRIVATE, candidates=["hosted", "unlisted"])

    backend.set_policy(models=[{"name": "hosted"}, {"name": "small", "fit_for_private": True}])
    ticket = backend.grant("t2", context=PRIVATE)
    routed = backend.route("r2", context={"ticket": {"id": ticket.id}})
    assert (ticket.model, [each.model for each in routed.estimates]) == ("small", ["small"])


def test_a_ticket_that_a_flag_made_private_quotes_no_later_complaint(backend, let_pass):
    backend.report_fault("t1")
    backend.flag("t1", private=True)
    let_pass("10 minutes")
    ticket = backend.flag("t1", complaint=WORD).decision.ticket

    assert ticket.private
    assert WORD not in ticket.nudge
    assert DEFLECTION["coaching"] not in ticket.nudge


def test_a_private_flag_that_joins_a_begun_retry_keeps_its_answer_out_of_the_ledger(backend):
    ticket = backend.begin(backend.grant())
    backend.flag("t1", private=True)
    backend.answer(ticket)

    assert (backend.turn("r1").private, backend.turn("r1").reply) == (True, "")


def test_a_turn_that_is_called_private_later_loses_the_text_that_was_stored(backend, query):
    backend.set_policy(retry_after_writes=True)
    finding, write = DEFLECTION | {"coaching": WORD}, REFUND | {"arguments": WORD}
    quoting = {"reply": WORD, "assessment": {"findings": [finding], "writes": [write]}}
    for conversation in ("flagged", "attempted"):
        backend.report_fault("t1", conversation=conversation, action="ACTION_COACH", **quoting)
    backend.begin(backend.grant("t1", conversation="flagged", attempt=2, **quoting))

    backend.flag("t1", conversation="flagged", private=True)
    backend.report("t1", conversation="attempted", attempt=2, context=PRIVATE)

    assert all(turn.private for turn in backend.ListTurns().turns)
    for table in ("turns", "tickets"):
        assert WORD not in query(f"SELECT t FROM retry.{table} t WHERE {{ours}}")
