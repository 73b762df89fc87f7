"""An OpenAI-compatible endpoint on loopback that answers as it is told."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG, HANG_UP = object(), object()


def say(content):
    return Reply({"choices": [{"message": {"role": "assistant", "content": content}}]})


def answer_with(tools):
    return say(json.dumps({"tools": tools}))


class Endpoint(ThreadingHTTPServer):
    """`respond` maps a request's body to a `Reply`, `HANG` or `HANG_UP`."""

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.requests, self.headers_seen = respond, [], []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        headers = {name.title(): value for name, value in self.headers.items()}
        self.server.headers_seen.append({"path": self.path, **headers})
        reply = self.server.respond(body)
        if reply is HANG:
            self.server.closing.wait()
        elif reply is not HANG_UP:
            raw = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            self.send_response(reply.status)
            for name, value in {"Content-Length": len(raw), **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(raw)

    def log_message(self, *_):
        pass
