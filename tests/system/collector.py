"""An OTLP receiver on loopback, over gRPC or HTTP."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc


@dataclass
class Collector:
    endpoint: str = ""
    exports: list = field(default_factory=list)

    def Export(self, request, _):
        self.exports.append(request)
        return trace_service_pb2.ExportTraceServiceResponse()

    def spans(self):
        """Each span, with the name of the service that sent it."""
        return [
            (attributes(batch.resource)["service.name"], span)
            for export in self.exports
            for batch in export.resource_spans
            for scope in batch.scope_spans
            for span in scope.spans
        ]


def attributes(holder):
    return {pair.key: pair.value.string_value for pair in holder.attributes}


@contextmanager
def over_grpc():
    collector, server = Collector(), grpc.server(ThreadPoolExecutor(2))
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(collector, server)
    collector.endpoint = f"http://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        yield collector
    finally:
        server.stop(0)


@contextmanager
def over_http():
    collector = Collector()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            collector.Export(trace_service_pb2.ExportTraceServiceRequest.FromString(body), None)
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        collector.endpoint = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield collector
        finally:
            server.shutdown()
