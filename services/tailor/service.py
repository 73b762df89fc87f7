"""Assembles the tailor service."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from trueloom.llm.endpoint import Endpoint
from trueloom.runtime.background import every, running
from trueloom.runtime.postgres.database import Database
from trueloom.runtime.postgres.schema import Schema
from trueloom.search.embedder import Embedder
from trueloom.tailor.domain.vectors import Vectoriser
from trueloom.tailor.operations.catalogue_editing import CatalogueEditor
from trueloom.tailor.operations.erasing import TurnEraser
from trueloom.tailor.operations.fitting import Fitter
from trueloom.tailor.operations.indexes import Indexes
from trueloom.tailor.operations.lane_editing import LaneEditor
from trueloom.tailor.operations.lane_log import LaneLog
from trueloom.tailor.operations.learning import Learner
from trueloom.tailor.operations.model_tier import ModelTier
from trueloom.tailor.operations.prayers import Prayers
from trueloom.tailor.operations.rule_editing import RuleEditor
from trueloom.tailor.operations.upkeep import Upkeep
from trueloom.tailor.servicer import TailorServicer
from trueloom.tailor.settings import TailorSettings
from trueloom.tailor.v1 import tailor_pb2

DESCRIPTOR = tailor_pb2.DESCRIPTOR.services_by_name["TailorService"]
SCHEMA = Schema("tailor", Path(__file__).parent / "migrations")


@asynccontextmanager
async def open_servicer(database: Database, embedder: Embedder) -> AsyncIterator[TailorServicer]:
    settings = TailorSettings()
    vectoriser = Vectoriser(embedder)
    await vectoriser.prepare()
    indexes, log = Indexes(database, vectoriser), LaneLog(database)
    upkeep, eraser = Upkeep(database, vectoriser, indexes), TurnEraser(database, indexes, log)
    expire = partial(upkeep.expire, settings.text_retention_days, settings.verdict_retention_days)
    async with AsyncExitStack() as stack:
        model_tier = await stack.enter_async_context(_open_model_tier(settings))
        stack.push_async_callback(log.flush_all)
        for background in (
            running(log.run()),
            every(2, upkeep.refresh_indexes),
            every(2, eraser.clear_memory),
            every(3600, expire),
        ):
            await stack.enter_async_context(background)
        yield TailorServicer(
            Fitter(database, vectoriser, indexes, log, model_tier),
            Learner(database, vectoriser, indexes, log),
            eraser,
            CatalogueEditor(database, vectoriser, settings.max_catalogue_tools),
            RuleEditor(database, vectoriser),
            Prayers(database),
            LaneEditor(database),
            settings.max_turn_tools,
        )


@asynccontextmanager
async def _open_model_tier(settings: TailorSettings) -> AsyncIterator[ModelTier | None]:
    if settings.tailor_model_url is None:
        yield None
        return
    url, key = str(settings.tailor_model_url), settings.tailor_model_api_key
    async with Endpoint(url, key.get_secret_value() if key else "") as endpoint:
        yield ModelTier(endpoint, settings.tailor_model, settings.tailor_model_timeout_seconds)
