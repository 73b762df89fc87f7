"""The `grpc_server_*` metrics, named and labelled as the standard dashboards expect."""

from grpc import StatusCode
from prometheus_client import Counter, Histogram

_LABELS = ("grpc_type", "grpc_service", "grpc_method")

_STARTED = Counter("grpc_server_started", "RPCs started.", _LABELS)
_HANDLED = Counter("grpc_server_handled", "RPCs ended, by code.", (*_LABELS, "grpc_code"))
_RECEIVED = Counter("grpc_server_msg_received", "Messages received.", _LABELS)
_SENT = Counter("grpc_server_msg_sent", "Messages sent.", _LABELS)
_SECONDS = Histogram(
    "grpc_server_handling_seconds",
    "Time from an RPC's start to its end.",
    _LABELS,
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 60),
)

# Go's spelling, which is what existing queries match.
CODE_NAMES = {code: code.name.title().replace("_", "") for code in StatusCode} | {
    StatusCode.OK: "OK",
    StatusCode.CANCELLED: "Canceled",
}


class RpcMetrics:
    """One method's series, looked up once."""

    def __init__(self, kind: str, service: str, method: str) -> None:
        self._labels = (kind, service, method)
        self.started = _STARTED.labels(*self._labels)
        self.received = _RECEIVED.labels(*self._labels)
        self.sent = _SENT.labels(*self._labels)
        self._seconds = _SECONDS.labels(*self._labels)
        self._succeeded = _HANDLED.labels(*self._labels, "OK")

    def ended(self, code: StatusCode, seconds: float) -> None:
        self._seconds.observe(seconds)
        if code is StatusCode.OK:
            self._succeeded.inc()
        else:
            _HANDLED.labels(*self._labels, CODE_NAMES[code]).inc()
