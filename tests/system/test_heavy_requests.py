"""A large request must not keep the event loop from other callers.

Work is counted in function calls and not in seconds, so a busy machine changes nothing.
"""

import asyncio
import sys

import numpy as np
import pytest

from tests.support.databases import new_database
from tests.system import turns
from tests.system.api import Api
from trueloom.cli import suite
from trueloom.runtime.serving import Server, ServerSettings
from trueloom.runtime.tls import TlsSettings
from trueloom.search import local

MOST_CALLS_AT_A_STRETCH = 100_000
LONG_TEXTS = [f"Item {number} was agreed. " * 2500 for number in range(40)]
MANY_TOOLS = [{"name": f"tool_{number}"} for number in range(30_000)]
REQUESTS = {
    "recall.BatchCreateNotes": {"space_id": "team", "notes": [{"text": t} for t in LONG_TEXTS]},
    "tailor.ImportRules": {"rules": [{"id": f"r{n}", "text": t} for n, t in enumerate(LONG_TEXTS)]},
    "retry.ReportTurn": {
        "context": turns.context("chat"),
        "assessment": {},
        "activity": {"tools": MANY_TOOLS},
    },
}


@pytest.fixture(scope="module")
async def api(cluster):
    """Of services that share this test's event loop."""
    url, server = new_database(cluster), Server(ServerSettings(port=0), TlsSettings())
    await suite.migrate(suite.STATEFUL, url)
    async with suite.serving(server, suite.STATEFUL, url):
        with Api.at(f"127.0.0.1:{server.port}") as api:
            yield api


async def longest_stretch(work):
    """The most calls that the loop's thread made between two of this task's turns."""
    calls = longest = 0

    def count(_frame, event, _argument):
        nonlocal calls
        calls += event in ("call", "c_call")

    sys.setprofile(count)
    try:
        while not work.done():
            await asyncio.sleep(0)
            calls, longest = 0, max(longest, calls)
    finally:
        sys.setprofile(None)
    work.result()
    return longest


@pytest.mark.parametrize("rpc", REQUESTS)
async def test_the_loop_goes_on_turning(api, rpc, monkeypatch):
    monkeypatch.setattr(local, "_encode", lambda _, texts: np.ones((len(texts), 384), np.float32))
    call = asyncio.create_task(asyncio.to_thread(api.call, rpc, REQUESTS[rpc]))
    assert await longest_stretch(call) < MOST_CALLS_AT_A_STRETCH
