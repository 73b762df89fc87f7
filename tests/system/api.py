"""Calls any RPC of the four services by name, from the descriptors."""

from functools import partial
from importlib import import_module

import grpc
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health_pb2, health_pb2_grpc

from trueloom.cli.suite import ServiceName
from trueloom.runtime.channels import open_blocking_channel


def _descriptor(name):
    (service,) = import_module(
        f"trueloom.{name}.v1.{name}_pb2"
    ).DESCRIPTOR.services_by_name.values()
    return service


SERVICES = {name.value: _descriptor(name) for name in ServiceName}
RPCS = {
    f"{name}.{method.name}": method
    for name, service in SERVICES.items()
    for method in service.methods
}


class Api:
    """`api.retry.GetTurn(turn_id="t")`, or `api.call("retry.GetTurn", {"turn_id": "t"})`."""

    def __init__(self, channels, metadata=()):
        self._channels, self.metadata = channels, tuple(metadata)

    @classmethod
    def at(cls, address, metadata=(), tls=None):
        """`address` serves everything, or is a dict of each service's own."""
        addresses = address if isinstance(address, dict) else dict.fromkeys(SERVICES, address)
        channels = {a: open_blocking_channel(a, tls) for a in set(addresses.values())}
        return cls({name: channels[a] for name, a in addresses.items()}, metadata)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for channel in self._channels.values():
            channel.close()

    def __getattr__(self, service):
        return _Service(partial(self._call_in, service))

    def sending(self, metadata):
        return Api(self._channels, metadata)

    def call(self, rpc, fields):
        """A streaming RPC takes a list of requests' fields, and gives a list of responses."""
        responses = self.open(rpc, fields)
        return list(responses) if RPCS[rpc].server_streaming else responses

    def open(self, rpc, fields):
        method, channel = RPCS[rpc], self._channels[rpc.partition(".")[0]]
        request, response = map(GetMessageClass, (method.input_type, method.output_type))
        path = f"/{method.containing_service.full_name}/{method.name}"
        if method.client_streaming:
            kind, sent = channel.stream_stream, (request(**each) for each in fields)
        else:
            kind, sent = channel.unary_unary, request(**fields)
        invoke = kind(path, request.SerializeToString, response.FromString)
        return invoke(sent, metadata=self.metadata, timeout=60)

    def _call_in(self, service, method, fields):
        return self.call(f"{service}.{method}", fields)


class _Service:
    def __init__(self, call):
        self._call = call

    def __getattr__(self, method):
        return lambda **fields: self._call(method, fields)


def serving(address, service=""):
    """What a Kubernetes gRPC probe would find. The empty name is readiness."""
    return why_not_serving(address, service) is None


def why_not_serving(address, service=""):
    with grpc.insecure_channel(address) as channel:
        request = health_pb2.HealthCheckRequest(service=service)
        answer, call = health_pb2_grpc.HealthStub(channel).Check.with_call(request, timeout=30)
    if answer.status == health_pb2.HealthCheckResponse.SERVING:
        return None
    return dict(call.trailing_metadata()).get("trueloom-cause", "")
