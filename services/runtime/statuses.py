"""The one place where a refusal becomes a gRPC status with `google.rpc.ErrorInfo`, and back."""

from typing import Any

import grpc
from google.rpc import error_details_pb2, status_pb2
from grpc import StatusCode

from trueloom.runtime.errors import Refusal

_DETAILS_KEY = "grpc-status-details-bin"
# A status travels in trailers, which peers cap at 8 KiB, and the message is there twice.
_LONGEST_MESSAGE_BYTES = 1000

CODES = {
    "INVALID_FIELD": StatusCode.INVALID_ARGUMENT,
    "LIMIT_EXCEEDED": StatusCode.INVALID_ARGUMENT,
    "OUT_OF_ORDER": StatusCode.FAILED_PRECONDITION,
    "KEY_REFUSED": StatusCode.UNAUTHENTICATED,
    "ADMIN_KEY_REQUIRED": StatusCode.PERMISSION_DENIED,
    "NOT_FOUND": StatusCode.NOT_FOUND,
    "ALREADY_EXISTS": StatusCode.ALREADY_EXISTS,
    "WRONG_STATE": StatusCode.FAILED_PRECONDITION,
    "STALE_LEASE": StatusCode.FAILED_PRECONDITION,
    "ERASED": StatusCode.FAILED_PRECONDITION,
    "PRIVATE_TURN": StatusCode.FAILED_PRECONDITION,
    "OVERLOADED": StatusCode.RESOURCE_EXHAUSTED,
    "DATABASE_UNAVAILABLE": StatusCode.UNAVAILABLE,
    "OUTCOME_UNKNOWN": StatusCode.UNAVAILABLE,
    "EMBEDDER_UNAVAILABLE": StatusCode.UNAVAILABLE,
    "EMBEDDER_CHANGED": StatusCode.FAILED_PRECONDITION,
    "STREAM_IDLE": StatusCode.DEADLINE_EXCEEDED,
    "INTERNAL": StatusCode.INTERNAL,
}

# The service failed, and not the request or the key.
OUTAGES = (
    StatusCode.UNAVAILABLE,
    StatusCode.DEADLINE_EXCEEDED,
    StatusCode.RESOURCE_EXHAUSTED,
    StatusCode.UNIMPLEMENTED,
    StatusCode.CANCELLED,
    StatusCode.INTERNAL,
    StatusCode.UNKNOWN,
)


def status_of(refusal: Refusal) -> tuple[StatusCode, str, tuple[tuple[str, bytes], ...]]:
    """The code, message and trailers to abort a call with."""
    code = CODES[refusal.reason]
    message = str(refusal).encode(errors="replace")[:_LONGEST_MESSAGE_BYTES].decode(errors="ignore")
    info = error_details_pb2.ErrorInfo(reason=refusal.reason, domain="trueloom")
    if refusal.field:
        info.metadata["field"] = refusal.field
    status = status_pb2.Status(code=code.value[0], message=message)
    status.details.add().Pack(info)
    return code, message, ((_DETAILS_KEY, status.SerializeToString()),)


def error_info(error: grpc.RpcError) -> error_details_pb2.ErrorInfo:
    """The reason and field of a failed call. Both are empty if no Trueloom server gave any."""
    info = error_details_pb2.ErrorInfo()
    trailers: Any = error.trailing_metadata()
    for key, value in trailers or ():
        if key == _DETAILS_KEY:
            for detail in status_pb2.Status.FromString(value).details:
                detail.Unpack(info)
    return info
