import grpc
import pytest
import trustme
from opentelemetry import propagate
from opentelemetry.sdk.trace import TracerProvider

from tests.client.turns import text_of
from tests.support.processes import Server
from trueloom.client import Client, SyncClient
from trueloom.client.connections import Connections
from trueloom.gate.v1.gate_pb2 import ListChecksRequest


async def test_a_reply_is_gated_over_mutual_tls(tmp_path, monkeypatch):
    authority, ca, own = trustme.CA(), tmp_path / "ca.pem", tmp_path / "own.pem"
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(own)
    with Server(
        "serve", "gate", tls_cert_file=own, tls_key_file=own, tls_client_ca_file=ca
    ) as gate:
        with SyncClient(gate.address) as plaintext, pytest.raises(grpc.RpcError):
            plaintext.gate.ListChecks(ListChecksRequest())
        for name, path in {"CA": ca, "CERT": own, "KEY": own}.items():
            monkeypatch.setenv(f"TRUELOOM_TLS_{name}_FILE", str(path))
        async with Client(gate.address, timeout=60) as loom:
            reply = loom.stream_reply("[[SHAPE: chat]] Hi")
            assert await text_of(reply) == "Hi" and not reply.skipped


def test_a_call_carries_the_key_the_trace_and_the_callers_own_headers():
    class Channel:
        def unary_unary(self, _method):
            return lambda _request, metadata, timeout: dict(metadata)

    rpc = Connections("here", "key", lambda *_: Channel()).keyed(True).unary_unary("/Method")
    with TracerProvider().get_tracer("test").start_as_current_span("turn"):
        propagate.inject(trace := {})
        sent = rpc(None, metadata=[("x-own", "1")])
    assert sent == {
        "authorization": "Bearer key",
        "traceparent": trace["traceparent"],
        "x-own": "1",
    }
