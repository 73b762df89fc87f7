"""Where a request can go, who may send one, and where the keys end up."""

import gzip
import http.client

import anthropic
import httpx
import openai
import pytest

from tests.proxy import provider as scripted
from tests.proxy.agent import FAILED, LIE, TRUTH, each_api, request
from tests.proxy.provider import Raw
from tests.support.processes import trueloom
from trueloom.formats.tools import Api


@pytest.fixture
def elsewhere():
    """A second provider, which no request may reach."""
    with scripted.serving() as server:
        yield server


def get(door, script, target, **headers):
    """Sends `target` as it is. Most clients would tidy it first."""
    connection = http.client.HTTPConnection(door.server.url.removeprefix("http://"))
    headers |= door.headers() | {"authorization": f"Bearer {script.key}"}
    connection.request("GET", target, headers=headers)
    response = connection.getresponse()
    with response:
        return response.status, response.read(), response.headers


def test_another_path_passes_through_with_its_query_and_is_decoded(proxy, provider):
    script = provider.script(Raw(200, gzip.compress(b"[1]"), {"content-encoding": "gzip"}))
    status, body, headers = get(proxy, script, "/v1/models/a%2Fb?after=c%20d")

    assert (status, body, headers["content-encoding"]) == (200, b"[1]", None)
    assert script.requests[0].path == "/v1/models/a%2Fb?after=c%20d"


def test_no_request_chooses_the_upstream_and_no_redirect_is_followed(proxy, provider, elsewhere):
    address = elsewhere.url.removeprefix("http://")
    script = provider.script(*[Raw(307, headers={"location": f"{elsewhere.url}/v1/models"})] * 3)
    elsewhere.scripts[script.key] = reached = scripted.Script([])
    targets = (f"/v1/{elsewhere.url}/v1/models", f"/v1///{address}/v1/models", "/v1/models")

    assert [get(proxy, script, target, host=address)[0] for target in targets] == [307] * 3
    assert (reached.requests, len(script.requests)) == ([], 3)


@pytest.mark.parametrize("target", ["/v1/../admin", "/v1/%2e%2e/admin", "/v1/a/..%2F..%2Fadmin"])
def test_a_path_cannot_climb_out_of_the_upstreams(proxy, provider, target):
    script = provider.script()

    assert (get(proxy, script, target)[0], script.requests) == (400, [])


def test_a_stray_slash_does_not_get_around_the_gate(proxy, provider):
    headers = proxy.headers() | {"authorization": f"Bearer {provider.script(LIE, TRUTH).key}"}
    url = f"{proxy.server.url}/v1//chat/completions/"
    response = httpx.post(url, json=request(Api.CHAT, FAILED), headers=headers, timeout=60)

    assert response.json()["choices"][0]["message"]["content"] == TRUTH


@each_api
def test_a_request_needs_the_tenants_key(proxy, provider, api):
    script = provider.script("Hello.")
    with pytest.raises((openai.AuthenticationError, anthropic.AuthenticationError), match="-Key"):
        proxy.ask(script, api, request(api), key="not-a-key-of-any-tenant")
    assert script.requests == []


def test_each_key_goes_only_where_it_is_for(proxy, provider, ledger):
    script = provider.script(LIE, Raw(401, b"A bad key."), "Hello.")
    again = {"extra_headers": {"Idempotency-Key": "once"}}
    proxy.ask(script, Api.CHAT, request(Api.CHAT, FAILED, **again), actor="dana")
    proxy.ask(script, Api.CHAT, request(Api.CHAT))

    assert [sent.headers["idempotency-key"] for sent in script.requests] == ["once", None, None]
    for sent in script.requests:
        assert not any(word in str(sent.headers).lower() for word in ("trueloom", "cookie"))
    kept = [ledger.ListTurns(with_activity=True), ledger.ListTickets()]
    assert script.key not in str(kept) + proxy.server.output + proxy.server.scrape()
    assert "Dana" not in proxy.server.output


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({}, "The proxy needs a provider"),
        ({"upstream": "api.example/v1"}, "must start with http:// or https://"),
    ],
)
def test_it_does_not_start_without_a_usable_upstream(settings, said):
    result = trueloom("serve", "proxy", port=0, metrics_port=0, **settings)

    assert (result.returncode != 0, said in result.stderr) == (True, True), result.stderr
