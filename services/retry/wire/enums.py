"""Each domain enum beside its proto twin."""

from trueloom.retry.domain.router import RouteReason
from trueloom.retry.domain.selection import Subset
from trueloom.retry.domain.stats import Bucket
from trueloom.retry.domain.ticket import TicketState
from trueloom.retry.domain.verdict import (
    Fate,
    Finish,
    GateAction,
    GateMode,
    Reason,
    ReplyShape,
    Review,
    UncheckedReason,
)
from trueloom.retry.v1 import ledger_pb2, router_pb2, stats_pb2
from trueloom.runtime.wire import WireEnum
from trueloom.type.v1 import assessment_pb2, ticket_pb2

ACTIONS = WireEnum(GateAction, assessment_pb2.Action)
BUCKETS = WireEnum(Bucket, stats_pb2.Bucket)
FATES = WireEnum(Fate, ledger_pb2.Fate)
FINISHES = WireEnum(Finish, assessment_pb2.FinishReason)
MODES = WireEnum(GateMode, assessment_pb2.Mode)
REASONS = WireEnum(Reason, ticket_pb2.RetryReason)
REVIEWS = WireEnum(Review, ledger_pb2.Review)
ROUTE_REASONS = WireEnum(RouteReason, router_pb2.RouteReason)
SHAPES = WireEnum(ReplyShape, assessment_pb2.Shape)
STATES = WireEnum(TicketState, ticket_pb2.TicketState)
SUBSETS = WireEnum(Subset, ledger_pb2.Subset)
UNCHECKED = WireEnum(UncheckedReason, assessment_pb2.UncheckedReason)
