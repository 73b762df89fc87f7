import pytest

from tests.tailor.endpoints import HANG, Reply
from tests.tailor.endpoints import Endpoint as Server
from trueloom.llm.endpoint import Endpoint, ErrorStatus, Malformed, NoAnswer

EVENTS = {"Content-Type": "text/event-stream"}


async def chunks_of(reply, timeout=60):
    with Server(lambda _: reply) as server:
        url = server.url.replace("//", "//user:secret@")
        async with Endpoint(f"{url}/chat/completions", timeout=timeout) as endpoint:
            return [chunk async for chunk in endpoint.stream({})]


async def test_events_are_read_as_the_standard_allows_them_to_be_written():
    body = ': ping\r\n\r\ndata:\n\ndata:{"a":\r\ndata: "x\u2028y"}\r\n\r\ndata: [DONE]\n\n'
    assert await chunks_of(Reply(body.encode(), headers=EVENTS)) == [{"a": "x\u2028y"}]


@pytest.mark.parametrize(
    ("reply", "kind", "cause"),
    [
        (Reply({"error": "busy"}, 503), ErrorStatus, "answered 503.*busy"),
        (Reply({"choices": []}), Malformed, "stream of events"),
        (Reply(b"data: <html>\n\n", headers=EVENTS), Malformed, "not JSON"),
        (HANG, NoAnswer, "Timeout"),
    ],
)
async def test_a_failure_names_its_cause_and_not_the_password(reply, kind, cause):
    with pytest.raises(kind, match=cause) as raised:
        await chunks_of(reply, timeout=0.1 if reply is HANG else 60)
    assert "127.0.0.1" in str(raised.value) and "secret" not in str(raised.value)
