"""`RecallService`, in five groups of RPCs."""

from trueloom.recall.servicer.context import ContextRpcs
from trueloom.recall.servicer.notes import NoteRpcs
from trueloom.recall.servicer.reading import ReadingRpcs
from trueloom.recall.servicer.spaces import SpaceRpcs
from trueloom.recall.servicer.transfer import TransferRpcs


class RecallServicer(NoteRpcs, ReadingRpcs, ContextRpcs, SpaceRpcs, TransferRpcs):
    pass
