"""OpenTelemetry spans, exported over OTLP when the standard `OTEL_*` settings name an endpoint."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.metadata import version
from typing import Any

from opentelemetry import trace

_tracer = trace.get_tracer("trueloom")


def span(name: str, **options: Any) -> AbstractContextManager[trace.Span]:
    """A current span that never records an exception, since its message may quote a turn."""
    return _tracer.start_as_current_span(
        name, record_exception=False, set_status_on_exception=False, **options
    )


def child_span(name: str, **options: Any) -> AbstractContextManager[object]:
    """A span only inside a recorded one, so that each tick of a background job is not a trace."""
    return span(name, **options) if trace.get_current_span().is_recording() else nullcontext()


@contextmanager
def export_spans(service_name: str) -> Iterator[None]:
    if not _otlp_setting("ENDPOINT") or os.environ.get("OTEL_TRACES_EXPORTER") == "none":
        yield
        return
    # Imported here, so that a process that exports nothing does not pay for the SDK.
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    resource = Resource.create({"service.version": version("trueloom")})
    if str(resource.attributes["service.name"]).startswith("unknown_service"):
        resource = resource.merge(Resource({"service.name": service_name}))
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(_exporter()))
    trace.set_tracer_provider(provider)
    try:
        yield
    finally:
        provider.shutdown()


def _exporter() -> Any:
    if _otlp_setting("PROTOCOL") in ("", "grpc"):
        from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as over_grpc

        return over_grpc.OTLPSpanExporter()
    from opentelemetry.exporter.otlp.proto.http import trace_exporter as over_http

    return over_http.OTLPSpanExporter()


def _otlp_setting(name: str) -> str:
    for_traces = os.environ.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}")
    return for_traces or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}", "")
