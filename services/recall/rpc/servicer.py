"""`RecallService`, in five groups of RPCs."""

from trueloom.recall.rpc.context import ContextRpcs
from trueloom.recall.rpc.notes import NoteRpcs
from trueloom.recall.rpc.reading import ReadingRpcs
from trueloom.recall.rpc.spaces import SpaceRpcs
from trueloom.recall.rpc.transfer import TransferRpcs


class RecallServicer(NoteRpcs, ReadingRpcs, ContextRpcs, SpaceRpcs, TransferRpcs):
    pass
