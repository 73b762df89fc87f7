"""The runtime round a stand-in servicer, which borrows the gate's descriptor."""

import asyncio
from contextlib import asynccontextmanager

import grpc
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc
from prometheus_client import REGISTRY

from tests.support.calls import hosted, refused
from tests.support.processes import free_port
from trueloom.gate.v1 import gate_pb2, gate_pb2_grpc
from trueloom.runtime.channels import open_channel
from trueloom.runtime.errors import InvalidField, StartupError
from trueloom.runtime.serving import Server, ServerSettings, Service
from trueloom.runtime.statuses import CODES
from trueloom.runtime.tls import TlsSettings
from trueloom.type.v1 import error_pb2

GATE = gate_pb2.DESCRIPTOR.services_by_name["GateService"]
LIST = gate_pb2.ListChecksRequest()
SERVING = health_pb2.HealthCheckResponse.SERVING
NOT_SERVING = health_pb2.HealthCheckResponse.NOT_SERVING


class StandIn:
    def __init__(self, error=None):
        self.error, self.tenants = error, []

    async def ListChecks(self, request, call):
        if self.error:
            raise self.error
        self.tenants.append(call.tenant)
        return gate_pb2.ListChecksResponse()

    CheckReply = ListChecks

    async def StreamReply(self, stream, call):
        while await stream.read() is not None:
            await stream.write(gate_pb2.StreamReplyResponse())


@asynccontextmanager
async def stub_of(servicer, **settings):
    async with hosted(GATE, servicer, **settings) as address, open_channel(address) as channel:
        yield gate_pb2_grpc.GateServiceStub(channel)


async def open_stream(stub):
    stream = stub.StreamReply()
    await stream.write(gate_pb2.StreamReplyRequest())
    await stream.read()
    return stream


async def health_of(channel, name=""):
    request = health_pb2.HealthCheckRequest(service=name)
    return (await health_pb2_grpc.HealthStub(channel).Check(request)).status


def test_every_published_reason_has_a_code():
    published = {name.removeprefix("ERROR_REASON_") for name in error_pb2.ErrorReason.keys()}  # noqa: SIM118
    assert set(CODES) == published - {"UNSPECIFIED"}


async def test_a_refusal_names_its_field_and_is_counted_the_go_way():
    labels = {"grpc_type": "unary", "grpc_service": GATE.full_name, "grpc_method": "ListChecks"}
    labels["grpc_code"] = "InvalidArgument"
    before = REGISTRY.get_sample_value("grpc_server_handled_total", labels) or 0
    async with stub_of(StandIn(InvalidField("model", "é" * 9000))) as stub:
        with refused("INVALID_FIELD", field="model", match="model: éé"):
            await stub.ListChecks(LIST)
    assert REGISTRY.get_sample_value("grpc_server_handled_total", labels) == before + 1


async def test_an_unexpected_error_keeps_its_words_from_the_caller():
    async with stub_of(StandIn(KeyError("what the user wrote"))) as stub:
        with pytest.raises(grpc.RpcError) as caught:
            await stub.ListChecks(LIST)
    assert caught.value.code() is grpc.StatusCode.INTERNAL
    assert "user wrote" not in caught.value.details()


async def test_bytes_that_are_no_request_are_an_invalid_argument():
    async with hosted(GATE, StandIn()) as address, open_channel(address) as channel:
        with refused("INVALID_FIELD", match="CheckReplyRequest"):
            await channel.unary_unary(f"/{GATE.full_name}/CheckReply")(b"\xff\xff")


async def test_a_key_names_the_tenant():
    servicer = StandIn()
    async with stub_of(servicer, keys="acme:backend:0123456789abcdef") as stub:
        await stub.ListChecks(LIST, metadata=[("authorization", "Bearer 0123456789abcdef")])
        with refused("KEY_REFUSED"):
            await stub.ListChecks(LIST)
    assert servicer.tenants == ["acme"]


def test_an_address_beyond_loopback_needs_keys():
    with pytest.raises(StartupError, match="without keys"):
        Server(ServerSettings(host="0.0.0.0", port=0), TlsSettings())


async def test_a_second_server_cannot_share_the_port():
    async with hosted(GATE, StandIn()) as address:
        with pytest.raises(StartupError, match=r"is in use.*--port"):
            Server(ServerSettings(port=int(address.rpartition(":")[2])), TlsSettings())


async def test_the_stream_too_many_is_shed_until_a_seat_comes_free():
    async with stub_of(StandIn(), max_streams=1) as stub:
        first = await open_stream(stub)
        with refused("OVERLOADED"):
            await stub.StreamReply().read()
        await first.done_writing()
        assert await first.code() is grpc.StatusCode.OK
        (await open_stream(stub)).cancel()


async def test_reflection_lists_the_service():
    async with hosted(GATE, StandIn()) as address, open_channel(address) as channel:
        request = reflection_pb2.ServerReflectionRequest(list_services="")
        call = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo([request])
        (answer,) = [response async for response in call]
    assert GATE.full_name in [service.name for service in answer.list_services_response.service]


async def test_stopping_fails_readiness_and_then_lets_an_open_stream_finish():
    probes = free_port()
    server = Server(ServerSettings(port=0, health_port=probes), TlsSettings())
    started, stop = asyncio.Event(), asyncio.Event()

    async def run():
        async with server.serving([Service(GATE, StandIn())]):
            started.set()
            await stop.wait()

    serving = asyncio.create_task(run())
    await started.wait()
    async with (
        open_channel(f"127.0.0.1:{server.port}") as channel,
        open_channel(f"127.0.0.1:{probes}") as probe,
    ):
        stream = await open_stream(gate_pb2_grpc.GateServiceStub(channel))
        watch = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
        assert (await watch.read()).status == SERVING
        stop.set()
        assert (await watch.read()).status == NOT_SERVING
        assert await health_of(probe, "liveness") == SERVING

        await stream.write(gate_pb2.StreamReplyRequest())
        assert await stream.read() == gate_pb2.StreamReplyResponse()
        await stream.done_writing()
        assert await stream.code() is grpc.StatusCode.OK
        await serving


@pytest.fixture
def certificates(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    issued.private_key_pem.write_to_path(tmp_path / "key.pem")
    identity = {"tls_cert_file": tmp_path / "cert.pem", "tls_key_file": tmp_path / "key.pem"}
    return tmp_path / "ca.pem", identity


async def answers(port, tls=None):
    async with open_channel(f"127.0.0.1:{port}", tls) as channel:
        try:
            return await health_of(channel) == SERVING
        except grpc.RpcError:
            return False


@pytest.mark.parametrize("mutual", [False, True])
async def test_tls_admits_only_the_right_callers_and_probes_stay_plain(certificates, mutual):
    authority, identity = certificates
    tls = TlsSettings(**identity, tls_client_ca_file=authority if mutual else None)
    probes = free_port()
    server = Server(ServerSettings(port=0, health_port=probes), tls)
    async with server.serving([Service(GATE, StandIn())]):
        assert await answers(server.port, TlsSettings(tls_ca_file=authority, **identity))
        assert await answers(server.port, TlsSettings(tls_ca_file=authority)) is not mutual
        assert not await answers(server.port)
        assert await answers(probes)


async def test_a_renewed_certificate_is_served_without_a_restart(certificates, tmp_path):
    _, identity = certificates
    server = Server(ServerSettings(port=0), TlsSettings(**identity))
    async with server.serving([Service(GATE, StandIn())]):
        successor = trustme.CA()
        successor.cert_pem.write_to_path(tmp_path / "next.pem")
        issued = successor.issue_cert("127.0.0.1")
        issued.cert_chain_pems[0].write_to_path(identity["tls_cert_file"])
        issued.private_key_pem.write_to_path(identity["tls_key_file"])
        assert await answers(server.port, TlsSettings(tls_ca_file=tmp_path / "next.pem"))
