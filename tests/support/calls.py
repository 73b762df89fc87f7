"""Calling servers from a test."""

from contextlib import asynccontextmanager, contextmanager

import grpc
import pytest

from trueloom.runtime.serving import Server, ServerSettings, Service
from trueloom.runtime.statuses import error_info
from trueloom.runtime.tls import TlsSettings


@contextmanager
def refused(reason, field=None, match=""):
    """The block's call must fail for this `ErrorReason`."""
    with pytest.raises(grpc.RpcError) as caught:
        yield
    info, details = error_info(caught.value), caught.value.details()
    assert info.reason == reason, f"{caught.value.code()}: {details}"
    assert field in (None, info.metadata.get("field"))
    assert match in details


@asynccontextmanager
async def hosted(descriptor, servicer, **settings):
    """Serves from this process, so that a test can reach into the servicer. Yields the address."""
    server = Server(ServerSettings(port=0, drain_timeout_seconds=1, **settings), TlsSettings())
    async with server.serving([Service(descriptor, servicer)]):
        yield f"127.0.0.1:{server.port}"
