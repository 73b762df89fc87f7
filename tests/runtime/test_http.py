import asyncio
import ssl

import httpx
import pytest
import trustme
from starlette.responses import PlainTextResponse, StreamingResponse

from tests.support.processes import free_port
from trueloom.runtime.errors import StartupError
from trueloom.runtime.http import HttpServer, Site
from trueloom.runtime.serving import ServerSettings
from trueloom.runtime.tls import TlsSettings

SITES = [Site("rest", "/", PlainTextResponse("rest")), Site("v1", "/v1/", PlainTextResponse("v1"))]


async def test_the_longest_prefix_takes_a_path_and_probes_come_first():
    server = HttpServer(ServerSettings(), TlsSettings(), 0)
    async with server.serving(SITES), httpx.AsyncClient(base_url=server.url) as http:
        texts = [(await http.get(path)).text for path in ("/v1/x", "/x", "/healthz", "/readyz")]
    assert texts == ["v1", "rest", "ok", "ok"]


def test_another_address_than_loopback_needs_keys():
    with pytest.raises(StartupError, match="without keys"):
        HttpServer(ServerSettings(host="0.0.0.0"), TlsSettings(), 0)


async def test_a_taken_port_is_named_with_its_flag():
    server = HttpServer(ServerSettings(), TlsSettings(), 0)
    async with server.serving([]):
        with pytest.raises(StartupError, match=r"in use.*--http-port"):
            HttpServer(ServerSettings(), TlsSettings(), server.port)


async def test_stopping_fails_readiness_and_lets_an_open_response_end():
    stop, go_on = asyncio.Event(), asyncio.Event()

    async def halves():
        yield "one "
        await go_on.wait()
        yield "two"

    async def serve():
        async with server.serving([Site("slow", "/", StreamingResponse(halves()))], probes):
            await stop.wait()

    server, probes = HttpServer(ServerSettings(), TlsSettings(), 0), free_port()
    serving = asyncio.create_task(serve())
    async with httpx.AsyncClient() as http, http.stream("GET", server.url) as response:
        stop.set()
        assert (await http.get(f"http://127.0.0.1:{probes}/readyz")).status_code == 503
        go_on.set()
        assert await response.aread() == b"one two"
    await serving


async def test_mutual_tls_admits_only_a_caller_with_a_certificate(tmp_path):
    authority, pem, trusted = trustme.CA(), tmp_path / "pair.pem", tmp_path / "ca.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    authority.cert_pem.write_to_path(trusted)
    tls = TlsSettings(tls_cert_file=pem, tls_key_file=pem, tls_client_ca_file=trusted)
    server, context = HttpServer(ServerSettings(), tls, 0), ssl.create_default_context()
    authority.configure_trust(context)
    async with server.serving(SITES), httpx.AsyncClient(verify=context) as http:
        with pytest.raises((httpx.TransportError, ssl.SSLError)):
            await http.get(server.url)
        context.load_cert_chain(pem)
        assert (await http.get(server.url)).text == "rest"
