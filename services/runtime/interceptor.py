"""The one wrapper round every RPC: key, shedding, span, metrics, and errors as statuses.

It is applied once, from the service's descriptor, so no method can be left out and a stream's
messages do not pass through it. OpenTelemetry's own interceptor breaks `read()`/`write()` handlers.

A unary method is `async (request, call) -> response`. A streaming one is `async (stream, call)`.
"""

import time
from collections.abc import Awaitable, Callable
from typing import Any

import grpc
import structlog
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass
from grpc import StatusCode
from opentelemetry import propagate, trace

from trueloom.runtime.calls import Call, Stream, parse_request
from trueloom.runtime.errors import AdminKeyRequired, Internal, Refusal
from trueloom.runtime.keys import Keyring
from trueloom.runtime.rpc_metrics import RpcMetrics
from trueloom.runtime.seats import Seats
from trueloom.runtime.shares import competing_tenant
from trueloom.runtime.statuses import CODES, status_of
from trueloom.runtime.tracing import span
from trueloom.type.v1 import role_pb2

log = structlog.get_logger()

Context = grpc.aio.ServicerContext[bytes, bytes]
Invoke = Callable[[Any, Context, Call], Awaitable[Any]]

_SERVER_FAULTS = (StatusCode.INTERNAL, StatusCode.UNAVAILABLE, StatusCode.DEADLINE_EXCEEDED)


class Interceptor:
    def __init__(self, keyring: Keyring, max_calls: int, max_streams: int) -> None:
        self._keyring = keyring
        self._calls = Seats(max_calls, "calls")
        self._streams = Seats(max_streams, "streams")
        self._polls = Seats(max_streams, "long polls")

    def wrap(self, service: ServiceDescriptor, servicer: object) -> grpc.GenericRpcHandler:
        handlers = {m.name: self._handler(m, getattr(servicer, m.name)) for m in service.methods}
        return grpc.method_handlers_generic_handler(service.full_name, handlers)

    async def unwound(self) -> None:
        """Waits for every handler to return, which `server.stop()` does not."""
        for seats in (self._streams, self._polls, self._calls):
            await seats.empty.wait()

    def _handler(self, method: MethodDescriptor, serve: Callable[..., Awaitable[Any]]) -> Any:
        streaming = method.client_streaming
        if streaming != method.server_streaming:
            raise TypeError(f"{method.full_name} must be unary or stream both ways")
        request_type = GetMessageClass(method.input_type)
        kind = "bidi_stream" if streaming else "unary"
        metrics = RpcMetrics(kind, method.containing_service.full_name, method.name)
        seats = self._polls if hasattr(serve, "long_poll") else self._calls

        async def unary(raw: bytes, _: Context, call: Call) -> Any:
            metrics.received.inc()
            with seats:
                response = await serve(parse_request(request_type, raw), call)
            metrics.sent.inc()
            return response.SerializeToString()

        async def stream(_: object, context: Context, call: Call) -> None:
            with self._streams:
                await serve(Stream(context, request_type, metrics.received, metrics.sent), call)

        if streaming:
            return grpc.stream_stream_rpc_method_handler(self._observed(method, metrics, stream))
        return grpc.unary_unary_rpc_method_handler(self._observed(method, metrics, unary))

    def _observed(self, method: MethodDescriptor, metrics: RpcMetrics, invoke: Invoke) -> Any:
        service, for_admins = method.containing_service.full_name, needs_admin(method)
        name = f"{service}/{method.name}"
        attributes = {"rpc.system": "grpc", "rpc.service": service, "rpc.method": method.name}

        async def handle(request: Any, context: Context) -> Any:
            metrics.started.inc()
            began, code = time.perf_counter(), StatusCode.CANCELLED
            headers: dict[str, Any] = dict(context.invocation_metadata() or ())
            parent = propagate.extract(headers) if "traceparent" in headers else None
            with span(name, context=parent, kind=trace.SpanKind.SERVER, attributes=attributes) as s:
                try:
                    call = self._admit(headers.get("authorization", ""), for_admins)
                    response = await invoke(request, context, call)
                    code = StatusCode.OK
                    return response
                except Exception as error:
                    if isinstance(error, grpc.aio.InternalError):
                        return None  # A write to a caller who has gone.
                    refusal = error if isinstance(error, Refusal) else _unexpected(name)
                    code = CODES[refusal.reason]
                finally:
                    metrics.ended(code, time.perf_counter() - began)
                    s.set_attribute("rpc.grpc.status_code", code.value[0])
                    if code in _SERVER_FAULTS:
                        s.set_status(trace.StatusCode.ERROR)
            return await context.abort(*status_of(refusal))

        return handle

    def _admit(self, authorization: str, for_admins: bool) -> Call:
        principal = self._keyring.identify(authorization)
        if for_admins and not principal.admin:
            raise AdminKeyRequired("this RPC needs an admin key, and a backend key was sent")
        competing_tenant.set(principal.tenant if self._keyring.several_tenants else None)
        return Call(principal.tenant, authorization)


def needs_admin(method: MethodDescriptor) -> bool:
    role = method.GetOptions().Extensions[role_pb2.role]
    if role == role_pb2.ROLE_UNSPECIFIED:
        raise TypeError(f"{method.full_name} does not declare its role")
    return bool(role == role_pb2.ROLE_ADMIN)


def _unexpected(method: str) -> Refusal:
    log.exception("call failed", method=method)
    return Internal("an internal error, which the server has logged")
