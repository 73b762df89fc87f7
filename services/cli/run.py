"""`trueloom up`, `serve` and `migrate`."""

import asyncio
import shlex
import signal
import sys
from collections.abc import Coroutine
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import structlog
import typer

from trueloom.cli import doors, suite
from trueloom.cli.failures import BadInput
from trueloom.cli.output import stdout
from trueloom.cli.storage import DataDirOption, database_url, supervised_database
from trueloom.cli.suite import ServiceName
from trueloom.runtime.errors import StartupError
from trueloom.runtime.logs import configure_logs
from trueloom.runtime.metrics import serve_metrics
from trueloom.runtime.offloading import put_the_loop_first
from trueloom.runtime.serving import Server, ServerSettings
from trueloom.runtime.tls import TlsSettings
from trueloom.runtime.tracing import export_spans

T = TypeVar("T")
log = structlog.get_logger()

PortOption = Annotated[
    int | None, typer.Option(min=0, max=65535, help="The gRPC port: 7447, or 0 for any free one.")
]
MetricsPortOption = Annotated[
    int | None, typer.Option(min=0, max=65535, help="The /metrics port: 9464, or 0 for any.")
]
HttpPortOption = Annotated[
    int | None, typer.Option(min=0, max=65535, help="The port of the proxy and the console.")
]
UpstreamOption = Annotated[
    str | None, typer.Option(help="The provider behind the proxy: https://api.openai.com/v1.")
]
Servable = Literal["gate", "retry", "tailor", "recall", "proxy", "console"]

_BANNER = """\
Trueloom is ready on {address}, with metrics at http://{metrics}/metrics
{http}
Try it from another terminal:

  {program} gate check --server {address} --user "What is on today?" --tool calendar_list_events \\
    --reply "[[SHAPE: blocked]] I don't have access to your calendar."

Ctrl-C stops it."""


def up(
    data_dir: DataDirOption = None,
    port: PortOption = None,
    metrics_port: MetricsPortOption = None,
    http_port: HttpPortOption = None,
    upstream: UpstreamOption = None,
) -> None:
    """Run all four services on one port, with a private PostgreSQL if none is configured."""
    settings = _settings(port=port, metrics_port=metrics_port, http_port=http_port)
    if upstream and settings.http_port is None:
        raise BadInput(f"--upstream needs a port for the proxy: --http-port {doors.DEFAULT_PORT}")
    run_loop(_up(settings, data_dir, upstream))


def serve(
    service: Servable,
    port: PortOption = None,
    metrics_port: MetricsPortOption = None,
    http_port: HttpPortOption = None,
    upstream: UpstreamOption = None,
) -> None:
    """Run one service. Retry, tailor and recall need TRUELOOM_DATABASE_URL."""
    if upstream and service != "proxy":
        raise BadInput(f"--upstream is for the proxy, and not for {service}")
    if service in doors.NAMES:
        settings = _settings(port=port, metrics_port=metrics_port, http_port=http_port)
        run_loop(_serve_http(settings, service, upstream))
    elif http_port is None:
        run_loop(_serve(_settings(port=port, metrics_port=metrics_port), ServiceName(service)))
    else:
        raise BadInput(f"{service} speaks gRPC alone: give --port, and not --http-port")


def migrate(
    services: Annotated[list[ServiceName] | None, typer.Argument(help="All by default.")] = None,
    data_dir: DataDirOption = None,
) -> None:
    """Bring the database's schemas up to date. Safe to run twice, or from two places at once."""
    configure_logs("warning")
    with database_url(data_dir) as url:
        applied = run_loop(suite.migrate(services or list(ServiceName), url))
    for schema, steps in applied.items():
        done = f"applied {', '.join(steps)}" if steps else "up to date"
        stdout.print(f"{schema}: {done}", soft_wrap=True)


def run_loop(main: Coroutine[Any, Any, T]) -> T:
    try:
        import uvloop
    except ImportError:
        return asyncio.run(main)
    return uvloop.run(main)


async def _up(settings: ServerSettings, data_dir: Path | None, upstream: str | None) -> None:
    with ExitStack() as stack:
        server = Server(settings, TlsSettings())
        front = None if settings.http_port is None else doors.bind(settings, settings.http_port)
        address, beside = f"{settings.host}:{server.port}", None
        if front:
            beside = partial(
                doors.serving, front, doors.NAMES, upstream=upstream, grpc_address=address
            )
        url, folder = stack.enter_context(supervised_database(data_dir))
        try:
            metrics_port = stack.enter_context(serve_metrics(settings.host, settings.metrics_port))
        except StartupError:
            if "metrics_port" in settings.model_fields_set:
                raise
            # Nobody asked for the usual port, so a second suite need not fail over it.
            metrics_port = stack.enter_context(serve_metrics(settings.host, 0))
        stack.enter_context(export_spans("trueloom"))
        await suite.migrate(list(ServiceName), url)
        async with suite.serving(server, list(ServiceName), url, beside, folder):
            stop = stop_signal()
            banner = _BANNER.format(
                address=address,
                metrics=f"{settings.host}:{metrics_port}",
                http=_about_http(front.url, upstream) if front else "",
                program=_program(),
            )
            print(banner, flush=True)
            await stop.wait()


async def _serve(settings: ServerSettings, service: ServiceName) -> None:
    server = Server(settings, TlsSettings())
    with (
        serve_metrics(settings.host, settings.metrics_port) as metrics_port,
        export_spans(f"trueloom-{service}"),
    ):
        async with suite.serving(server, [service]):
            stop = stop_signal()
            log.info("ready", service=service, port=server.port, metrics_port=metrics_port)
            await stop.wait()


async def _serve_http(settings: ServerSettings, name: str, upstream: str | None) -> None:
    port = settings.port if "port" in settings.model_fields_set else doors.DEFAULT_PORT
    server = doors.bind(settings, port if settings.http_port is None else settings.http_port)
    with (
        serve_metrics(settings.host, settings.metrics_port) as metrics_port,
        export_spans(f"trueloom-{name}"),
    ):
        probes = settings.health_port
        async with doors.serving(server, [name], None, upstream=upstream, probes_port=probes):
            stop = stop_signal()
            log.info("ready", service=name, port=server.port, metrics_port=metrics_port)
            await stop.wait()


def _settings(**flags: Any) -> ServerSettings:
    settings = ServerSettings(**{name: v for name, v in flags.items() if v is not None})
    configure_logs(settings.log_level)
    put_the_loop_first()
    return settings


def stop_signal() -> asyncio.Event:
    """Set by SIGTERM or Ctrl-C. A second one ends the process without waiting for the drain."""
    stop, loop = asyncio.Event(), asyncio.get_running_loop()

    def on_signal(number: signal.Signals) -> None:
        if stop.is_set():
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        stop.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, on_signal, number)
    return stop


def _about_http(url: str, upstream: str | None) -> str:
    agents = f"Agents use OPENAI_BASE_URL={url}/v1, or for Anthropic ANTHROPIC_BASE_URL={url}\n"
    return f"HTTP is served at {url} (open it for the console)\n{agents if upstream else ''}"


def _program() -> str:
    """How to run this same installation from another terminal."""
    script = Path(sys.executable).with_name("trueloom")
    return shlex.quote(str(script)) if script.exists() else "trueloom"
