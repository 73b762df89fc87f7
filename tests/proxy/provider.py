"""A provider on loopback. Each API key has a script of its own, so tests can share one server."""

import json
import threading
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.proxy.wire import WRITERS, blocks_of, framed


@dataclass
class Raw:
    """A response that is not a reply."""

    status: int
    body: bytes = b"{}"
    headers: dict = field(default_factory=lambda: {"content-type": "application/json"})


@dataclass
class Altered:
    """A streamed reply. `alter(events)` yields the events to send, and may wait between them."""

    reply: object
    alter: object
    ends_cleanly: bool = True


@dataclass
class Received:
    path: str
    headers: object
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def messages(self):
        return self.body.get("messages") or self.body["input"]


@dataclass
class Script:
    replies: list
    """One for each request. A function is called with the request, and returns the reply."""
    key: str = field(default_factory=lambda: f"sk-{uuid.uuid4().hex}")
    requests: list = field(default_factory=list)
    hung_up: threading.Event = field(default_factory=threading.Event)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        key = self.headers["x-api-key"] or self.headers["authorization"].removeprefix("Bearer ")
        script, size = self.server.scripts[key], int(self.headers["content-length"] or 0)
        script.requests.append(request := Received(self.path, self.headers, self.rfile.read(size)))
        reply = script.replies.pop(0) if script.replies else Raw(418)
        try:
            self._answer(
                request, reply(request) if callable(reply) else reply, len(script.requests)
            )
        except ConnectionError:
            self.close_connection = True
            script.hung_up.set()

    do_GET = do_POST

    def _answer(self, request, reply, number):
        if isinstance(reply, Raw):
            return self._send(reply.status, reply.headers, [reply.body])
        altered = reply if isinstance(reply, Altered) else Altered(reply, iter)
        write = WRITERS[request.path.partition("?")[0]]
        whole, events = write(blocks_of(altered.reply), number, request.body["model"])
        headers = {"x-request-id": f"req_{number}", "set-cookie": "seen=1"}
        if not request.body.get("stream"):
            headers["content-type"] = "application/json"
            return self._send(200, headers, [json.dumps(whole, indent=1).encode()])
        headers["content-type"] = "text/event-stream"
        return self._send(200, headers, map(framed, altered.alter(events)), altered.ends_cleanly)

    def _send(self, status, headers, chunks, ends_cleanly=True):
        self.send_response(status)
        for header in (*headers.items(), ("transfer-encoding", "chunked")):
            self.send_header(*header)
        self.end_headers()
        for chunk in filter(None, chunks):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n" if ends_cleanly else b"")
        self.close_connection = not ends_cleanly

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


class Provider(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.scripts = {}
        self.url = f"http://127.0.0.1:{self.server_port}"

    def script(self, *replies):
        script = Script(list(replies))
        self.scripts[script.key] = script
        return script


@contextmanager
def serving():
    with Provider() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
