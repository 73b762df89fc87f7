"""Bounds on metric labels, and the endpoint that Prometheus scrapes."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import prometheus_client

from trueloom.runtime.errors import cannot_listen

# A `_created` twin of every counter would double the series and tell nobody anything.
prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]

_NAME = re.compile(r"[\w.:/@+-]{1,80}", re.ASCII)


class BoundedLabel:
    """Lets a label whose values callers choose take only so many. The rest count as "other".

    Only what looks like a name gets through, so a turn's text cannot become a label by mistake.
    """

    def __init__(self, most: int = 50, known: Iterable[str] = ()) -> None:
        self._values = set(known)
        self._most = most + len(self._values)

    def __call__(self, value: str) -> str:
        if value in self._values:
            return value
        if not value:
            return "none"
        if len(self._values) >= self._most or not _NAME.fullmatch(value):
            return "other"
        self._values.add(value)
        return value


@contextmanager
def serve_metrics(host: str, port: int) -> Iterator[int]:
    """Serves /metrics from a thread, and yields the port."""
    try:
        server, _ = prometheus_client.start_http_server(port, host)
    except OSError as error:
        raise cannot_listen(f"{host}:{port}", error, "--metrics-port") from None
    try:
        yield server.server_port
    finally:
        server.shutdown()
        server.server_close()
