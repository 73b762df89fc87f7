"""`trueloom retry`: whether retries help, and the tenant's policy."""

import re
import sys
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

import typer
from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from trueloom.cli.failures import BadInput
from trueloom.cli.output import JsonOption, print_json, stderr, stdout, table, warn
from trueloom.cli.remote import ServerOption, connect
from trueloom.console.labels import reviewed_turns, training_line
from trueloom.console.rendering import counted
from trueloom.retry.domain.policy import HIGHEST_CAP, LONGEST_RETENTION_DAYS
from trueloom.retry.v1 import policy_pb2, stats_pb2
from trueloom.retry.v1.retry_pb2_grpc import RetryServiceStub
from trueloom.runtime.wire import write_time
from trueloom.type.v1.ticket_pb2 import RetryReason

app = typer.Typer(
    help="See whether retries help, set their policy, and export reviews.", no_args_is_help=True
)

Row = dict[str, Any]

_DEADLINE_SECONDS = 70
_COST = re.compile(r"cost\s*=\s*(\d*\.?\d+(?:[eE][-+]?\d+)?)")


@app.command()
def stats(
    days: Annotated[
        int, typer.Option(min=1, max=LONGEST_RETENTION_DAYS, help="How far back to count.")
    ] = 30,
    server: ServerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show faults and sentinel compliance by model, how retries fared, and the trend."""
    start = datetime.now(UTC) - timedelta(days)
    bucket = stats_pb2.BUCKET_HOUR if days == 1 else stats_pb2.BUCKET_DAY
    request = stats_pb2.GetStatsRequest(start_time=write_time(start), bucket=bucket)
    with connect(server) as remote:
        stub = RetryServiceStub(remote.channel)
        counts = stub.GetStats(request, metadata=remote.metadata, timeout=_DEADLINE_SECONDS)
    if as_json:
        print_json(_plain(counts) | {"decisions": list(map(_decision_row, counts.decisions))})
    elif counts.models:
        _show_stats(counts)
    else:
        stdout.print(f"No replies were reported since {start:%Y-%m-%d %H:%M} UTC.")


@app.command()
def export(server: ServerOption = None) -> None:
    """Print the reviewed turns as labelled rows for `gate train`."""
    request, rows, left_out = reviewed_turns(), 0, 0
    with connect(server) as remote:
        stub = RetryServiceStub(remote.channel)
        while True:
            page = stub.ListTurns(request, metadata=remote.metadata, timeout=_DEADLINE_SECONDS)
            lines = list(filter(None, map(training_line, page.turns)))
            sys.stdout.writelines(lines)
            rows, left_out = rows + len(lines), left_out + len(page.turns) - len(lines)
            if not page.next_page_token:
                break
            request.page_token = page.next_page_token
    if left_out:
        warn(f"left out {counted(left_out, 'reviewed turn')} whose text or calls are not kept")
    stderr.print(f"Exported {counted(rows, 'labelled turn')}.")


@app.command()
def policy(
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[,cost=N][,private]",
            help="A model for retries; repeat it for each. Replaces the list.",
        ),
    ] = None,
    auto_retry: Annotated[bool | None, typer.Option(help="The tenant's kill switch.")] = None,
    cap: Annotated[
        int | None, typer.Option(min=0, max=HIGHEST_CAP, help="Retries a conversation an hour.")
    ] = None,
    reset: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD", help="Put a field, such as models, back to its default."),
    ] = None,
    server: ServerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the policy, after making any changes that are given. Needs an admin key."""
    wanted = policy_pb2.Policy(models=map(_model, model or ()), auto_retry=auto_retry, cap=cap)
    changed = [field.name for field, _ in wanted.ListFields()] + (reset or [])
    with connect(server) as remote:
        stub = RetryServiceStub(remote.channel)
        options: dict[str, Any] = {"metadata": remote.metadata, "timeout": _DEADLINE_SECONDS}
        if changed:
            mask = FieldMask(paths=changed)
            change = policy_pb2.UpdatePolicyRequest(policy=wanted, update_mask=mask)
            stub.UpdatePolicy(change, **options)
        in_force = stub.GetPolicy(policy_pb2.GetPolicyRequest(), **options).policy
    if as_json:
        print_json(_plain(in_force))
    else:
        _show_policy(in_force)


def _model(text: str) -> policy_pb2.Model:
    name, *traits = (part.strip() for part in text.split(","))
    model = policy_pb2.Model(name=name, fit_for_private="private" in traits)
    for trait in traits:
        if cost := _COST.fullmatch(trait):
            model.cost = float(cost[1])
        elif trait != "private":
            raise BadInput(f"--model {text}: {trait!r} is neither cost=NUMBER nor private")
    return model


def _show_stats(counts: stats_pb2.GetStatsResponse) -> None:
    _show("Replies", [_model_row(row) for row in counts.models])
    _show("Retries", [_pair_row(row) for row in counts.pairs])
    _show("Findings", [_slug_row(row) for row in counts.slugs])
    _show("Decisions", [_decision_row(row) for row in counts.decisions])
    _show("Trend", [_period_row(period) for period in counts.trend])


def _model_row(row: stats_pb2.ModelStats) -> Row:
    return {
        "model": row.model,
        "replies": row.replies,
        "faulty": _share(row.faulty, row.replies),
        "flagged": _share(row.flagged, row.replies),
        "sentinel followed": _share(row.sentinel_followed, row.replies),
    }


def _period_row(period: stats_pb2.Period) -> Row:
    return {
        "from (UTC)": f"{period.start_time.ToDatetime():%Y-%m-%d %H:%M}",
        "replies": period.replies,
        "faulty": _share(period.faulty, period.replies),
        "withheld": period.withheld,
        "mended": period.mended,
        "shown": period.shown,
    }


def _pair_row(row: stats_pb2.PairStats) -> Row:
    return _plain(row) | {"rescued": _share(row.rescued, row.retries)}


def _slug_row(row: stats_pb2.SlugStats) -> Row:
    shares = {
        "correct": _share(row.correct, row.reviewed),
        "rescued": _share(row.rescued, row.retries),
    }
    return _plain(row) | shares


def _decision_row(row: stats_pb2.DecisionStats) -> Row:
    reason = RetryReason.Name(row.reason).removeprefix("RETRY_REASON_").lower()
    return {"reason": reason, "replies": row.replies}


def _show_policy(in_force: policy_pb2.Policy) -> None:
    fields = _plain(in_force)
    models = fields.pop("models")
    _show("Policy", [{"field": name, "value": value} for name, value in fields.items()])
    _show("Models", models)
    if not models:
        stdout.print("No models are listed, so a ticket names none. Add them with --model.")


def _show(title: str, rows: list[Row]) -> None:
    if not rows:
        return
    grid = table(*(name.replace("_", " ") for name in rows[0]), title=title)
    for column in grid.columns:
        column.overflow = "fold"
    for row in rows:
        grid.add_row(*(str(cell) or "(unnamed)" for cell in row.values()))
    stdout.print(grid, "")


def _share(part: int, whole: int) -> str:
    return f"{part} ({part / whole:.0%})" if whole else "-"


def _plain(message: Message) -> Row:
    """Every field by its name. Protobuf's own JSON would drop zeros and quote the counts."""
    return {name: _value(getattr(message, name)) for name in message.DESCRIPTOR.fields_by_name}


def _value(value: Any) -> object:
    if isinstance(value, Timestamp):
        return value.ToJsonString()
    if isinstance(value, Mapping):
        return dict(sorted(value.items()))
    return value if isinstance(value, str | int | float) else [_plain(item) for item in value]
