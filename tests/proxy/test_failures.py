"""When the provider, the caller or Trueloom's own services fail."""

import itertools
import json
import threading
import time

import anthropic
import httpx
import openai
import pytest

from tests.proxy.agent import FAILED, LIE, TRUTH, each_api, each_way, request
from tests.proxy.conftest import Door
from tests.proxy.provider import Altered, Raw
from tests.support.processes import Server, free_port, wait_until
from tests.system import collector
from trueloom.formats.tools import Api, Tool, write_definition
from trueloom.proxy import caller
from trueloom.proxy.service import open_app
from trueloom.runtime.keys import Keyring

SDK_ERRORS = (openai.APIError, anthropic.APIError)


@pytest.fixture(scope="module")
def traces():
    with collector.over_grpc() as collecting:
        yield collecting


@pytest.fixture(scope="module")
def alone(provider, traces):
    """No service answers it, and neither does its provider of the Responses API."""
    with Server(
        *("serve", "proxy", "--upstream", f"{provider.url}/v1"),
        server=f"127.0.0.1:{free_port()}",
        upstream_responses=f"http://127.0.0.1:{free_port()}/v1",
        gate_policy="unbacked_claim=block",
        proxy_timeout_seconds=0.3,
        proxy_max_body_bytes=10_000,
        OTEL_EXPORTER_OTLP_ENDPOINT=traces.endpoint,
        OTEL_BSP_SCHEDULE_DELAY=50,
    ) as server:
        yield Door(server, "")


@each_way
def test_with_the_services_down_it_fails_open_counts_that_and_still_blocks(alone, provider, stream):
    before = alone.server.metric("trueloom_proxy_skipped_total", part="gate")
    script, body = provider.script(TRUTH, LIE), request(Api.CHAT, FAILED)
    clean, blocked = (alone.ask(script, Api.CHAT, body, stream=stream) for _ in range(2))

    assert clean.text == TRUTH
    assert blocked.text.startswith("This failed: send invoice.")
    assert "Dana" not in blocked.response.text
    assert alone.server.metric("trueloom_proxy_skipped_total", part="gate") == before + 2


def test_a_trace_names_the_turn_and_holds_no_key_or_text(alone, provider, traces):
    script = provider.script(TRUTH)
    turn_id = alone.ask(script, Api.CHAT, request(Api.CHAT)).response.headers["trueloom-turn"]
    wait_until(lambda: turn_id in str(traces.spans()), "the request's span")

    assert {"POST proxy", "ask provider"} <= {span.name for _, span in traces.spans()}
    assert not any(secret in str(traces.exports) for secret in (script.key, "invoice"))


def test_a_turn_past_the_gates_limits_is_still_answered(proxy, provider):
    tools = [write_definition(Tool(f"tool_{n}"), Api.CHAT) for n in range(600)]
    got = proxy.ask(provider.script(TRUTH), Api.CHAT, request(Api.CHAT, tools=tools), stream=False)

    assert got.text == TRUTH


def test_a_provider_that_cannot_be_reached_is_a_502(alone, provider):
    with pytest.raises(openai.InternalServerError, match=r"502.*no answer from the model at"):
        alone.ask(provider.script(), Api.RESPONSES, request(Api.RESPONSES))


@pytest.mark.parametrize("api", [Api.CHAT, Api.ANTHROPIC])
def test_a_body_past_the_limit_is_refused_in_the_apis_own_form(alone, provider, api):
    with pytest.raises(SDK_ERRORS, match="past the limit of 10,000 bytes") as refusal:
        alone.ask(provider.script(), api, request(api, ask="x" * 3_000_000))

    kind = "request_too_large" if api is Api.ANTHROPIC else "invalid_request_error"
    assert refusal.value.status_code == 413
    assert refusal.value.response.json()["error"]["type"] == kind


@each_api
def test_the_providers_error_reaches_the_caller_as_it_was(proxy, provider, api):
    headers = {"content-type": "application/json", "retry-after": "7", "x-should-retry": "false"}
    error = Raw(429, b'{"error":  {"message": "Slow down."}}', headers)
    with pytest.raises(SDK_ERRORS) as raised:
        proxy.ask(provider.script(error), api, request(api))

    response = raised.value.response
    assert (response.status_code, response.content) == (429, error.body)
    assert headers.items() <= response.headers.items()


@each_api
def test_its_error_in_mid_stream_does_too_and_lets_out_nothing_blocked(blocking, provider, api):
    error = {"error": {"type": "overloaded_error", "message": "Busy."}}
    error |= {} if api is Api.CHAT else {"type": "error"}
    script = provider.script(Altered(f"{LIE} And so on and so on.", lambda e: [*e[:-5], error]))
    with blocking.post(script, api, request(api, FAILED, stream=True)) as response:
        text = response.read().decode()

    assert text.endswith(f"data: {json.dumps(error)}\n\n")
    assert ("I hav" in text, len(script.requests)) == (False, 1)


@each_api
@pytest.mark.parametrize("ends_cleanly", [True, False])
def test_a_stream_that_breaks_off_raises_in_the_sdk(proxy, provider, api, ends_cleanly):
    script = provider.script(Altered(TRUTH, lambda events: events[:8], ends_cleanly))
    with pytest.raises(SDK_ERRORS, match="the provider's stream broke off"):
        proxy.ask(script, api, request(api))


def _endless(events):
    yield events[0]
    for _ in range(3000):
        yield events[1]
        time.sleep(0.01)


@pytest.mark.parametrize("during", ["the reply", "the retry"])
def test_a_caller_that_leaves_cancels_the_providers_call(proxy, provider, ledger, during):
    replies = [LIE] * (during == "the retry") + [Altered("Hello", _endless)]
    script = provider.script(*replies)
    with proxy.post(script, Api.CHAT, request(Api.CHAT, FAILED, stream=True)):
        wait_until(lambda: not script.replies, "the request")

    assert script.hung_up.wait(25)


async def test_a_silent_stream_is_kept_alive_with_comments(provider, monkeypatch):
    pinged = threading.Event()
    script = provider.script(Altered(TRUTH, lambda e: itertools.chain(_after(pinged), e)))
    monkeypatch.setattr(caller, "PING_SECONDS", 0.01)
    monkeypatch.setenv("TRUELOOM_PROXY_TIMEOUT_SECONDS", "0.05")

    async with open_app(f"127.0.0.1:{free_port()}", Keyring(), f"{provider.url}/v1") as app:

        async def watched(scope, receive, send):
            async def note(message):
                if message.get("body") == b": ping\n\n":
                    pinged.set()
                await send(message)

            await app(scope, receive, note)

        http = httpx.AsyncClient(transport=httpx.ASGITransport(watched))
        headers = {"authorization": f"Bearer {script.key}"}
        body = request(Api.CHAT, stream=True)
        response = await http.post(
            "http://127.0.0.1/v1/chat/completions", json=body, headers=headers
        )

    assert response.text.startswith(": ping\n\n")
    assert response.text.endswith("data: [DONE]\n\n")


def _after(event):
    event.wait(60)
    yield from ()
