"""How a process opens the gate. It needs no database."""

from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace

import structlog

from trueloom.gate.checks import Check, Evidence
from trueloom.gate.server.driver import Setup
from trueloom.gate.server.memory import Memory
from trueloom.gate.server.reporter import open_reporter
from trueloom.gate.server.servicer import GateServicer
from trueloom.gate.server.settings import GateSettings
from trueloom.gate.server.tuning import Tuning
from trueloom.gate.turn import Finding
from trueloom.gate.v1 import gate_pb2
from trueloom.runtime.tls import TlsSettings

log = structlog.get_logger()

DESCRIPTOR = gate_pb2.DESCRIPTOR.services_by_name["GateService"]


@asynccontextmanager
async def open_servicer(
    retry_address: str | None, settings: GateSettings | None = None
) -> AsyncIterator[GateServicer]:
    """`retry_address` is a plaintext socket of this same process, or None to use the setting."""
    settings = settings or GateSettings()
    checks = tuple(map(_logging_failures, settings.installed_checks()))
    async with AsyncExitStack() as stack:
        reporter = None
        if address := retry_address or settings.retry_address:
            tls = None if retry_address else TlsSettings()
            opening = open_reporter(address, tls, settings.report_timeout_seconds)
            reporter = await stack.enter_async_context(opening)
        setup = Setup(
            mode=settings.gate_mode,
            preview=settings.gate_preview,
            policy=settings.gate_policy,
            fallback_wording=settings.gate_fallback,
            checks=checks,
            tuning=Tuning(settings.gate_rules, settings.gate_detector),
            limits=settings.limits(),
            memory=Memory(settings.gate_memory_bytes),
            reporter=reporter,
        )
        yield GateServicer(setup, settings)


def _logging_failures(check: Check) -> Check:
    """The machine only notes that a check raised. Its operator needs to know where."""

    def run(evidence: Evidence) -> Iterator[Finding]:
        try:
            yield from check.run(evidence)
        except Exception:
            log.exception("check failed", slug=check.slug)
            raise

    return replace(check, run=run)
