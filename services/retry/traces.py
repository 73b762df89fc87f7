"""Links a retry's spans to the trace of the turn that it answers again."""

from opentelemetry import trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

_W3C = TraceContextTextMapPropagator()


def current_traceparent() -> str:
    carrier: dict[str, str] = {}
    _W3C.inject(carrier)
    return carrier.get("traceparent", "")


def link_to_first_turn(traceparent: str) -> None:
    first = trace.get_current_span(_W3C.extract({"traceparent": traceparent})).get_span_context()
    if first.is_valid:
        trace.get_current_span().add_link(first, {"trueloom.link": "auto_retry_of"})
