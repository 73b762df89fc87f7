"""Puts the retry service together."""

import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from trueloom.retry.domain.reviews import Sampler
from trueloom.retry.operations.deciding import Decider
from trueloom.retry.operations.erasing import LedgerEraser
from trueloom.retry.operations.queue import Queue
from trueloom.retry.operations.records import Records
from trueloom.retry.operations.routing import Routing
from trueloom.retry.operations.upkeep import apply_retention, fold_counts, fold_lessons
from trueloom.retry.servicer import RetryServicer
from trueloom.retry.settings import RetrySettings
from trueloom.retry.store import SCHEMA as SCHEMA
from trueloom.retry.v1 import retry_pb2
from trueloom.runtime.background import every
from trueloom.runtime.postgres.database import Database

DESCRIPTOR = retry_pb2.DESCRIPTOR.services_by_name["RetryService"]


@asynccontextmanager
async def open_servicer(database: Database) -> AsyncIterator[RetryServicer]:
    settings, chance = RetrySettings(), random.Random()
    defaults, terms = settings.default_policy(), settings.terms()
    queue = Queue(database, terms)
    async with (
        every(1, queue.sweep),
        every(1, lambda: fold_lessons(database)),
        every(1, lambda: fold_counts(database)),
        every(600, lambda: apply_retention(database, defaults)),
    ):
        yield RetryServicer(
            Routing(database, defaults, chance),
            Decider(database, defaults, terms, chance, Sampler(settings.keep_activity, chance)),
            queue,
            Records(database, defaults),
            LedgerEraser(database),
        )
