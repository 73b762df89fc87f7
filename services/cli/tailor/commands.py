"""`trueloom tailor`: fill the catalogue and the rule book, and see how turns are fitted."""

import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import grpc
import typer

from trueloom.cli.failures import BadInput
from trueloom.cli.output import JsonOption, print_json, progress, stderr, stdout, table, warn
from trueloom.cli.remote import Remote, ServerOption, connect, is_about_input
from trueloom.cli.rows import Row, read_rows, warn_of_unknown_fields
from trueloom.cli.tailor import reading
from trueloom.runtime.statuses import error_info
from trueloom.tailor.v1 import catalogue_pb2, rules_pb2, turn_pb2
from trueloom.tailor.v1.tailor_pb2_grpc import TailorServiceStub

app = typer.Typer(help="Give each turn its rules and its tools.", no_args_is_help=True)

File = Annotated[str, typer.Argument(metavar="FILE", help="JSON Lines or JSON; - is stdin.")]

# An import is one request, and embeds all that is new in it.
_IMPORT_SECONDS = 3600
_FIT_SECONDS = 120


@app.command("import-tools")
def import_tools(
    file: File,
    mcp_server: Annotated[
        str, typer.Option(metavar="NAME", help='The server of tools that have no "server".')
    ] = "",
    replace: Annotated[
        bool, typer.Option("--replace", help="Remove that server's tools that FILE lacks.")
    ] = False,
    server: ServerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Import MCP, OpenAI or Anthropic tool definitions, or a whole tools/list response."""
    if replace and not mcp_server:
        raise BadInput("--replace needs --mcp-server, to say whose tools to replace")
    rows = _rows_of(file)
    warn_of_unknown_fields(rows, reading.TOOL_FIELDS)
    request = catalogue_pb2.ImportToolsRequest(
        definitions=[reading.read_definition(row) for row in rows],
        server=mcp_server,
        replace=replace,
    )
    _import("tools", rows, server, as_json, lambda stub: stub.ImportTools, request)


@app.command("import-rules")
def import_rules(file: File, server: ServerOption = None, as_json: JsonOption = False) -> None:
    """Import rules: id and text, and optionally status and pinned."""
    rows = _rows_of(file)
    request = rules_pb2.ImportRulesRequest(rules=[reading.read_rule(row) for row in rows])
    warn_of_unknown_fields(rows, ("id", "text", "status", "pinned"))
    _import("rules", rows, server, as_json, lambda stub: stub.ImportRules, request)


@app.command()
def learn(file: File, server: ServerOption = None, as_json: JsonOption = False) -> None:
    """Import examples: a message and the tools that it needs, or [] if it needs none."""
    rows = _rows_of(file)
    request = catalogue_pb2.ImportExamplesRequest(examples=map(reading.read_example, rows))
    warn_of_unknown_fields(rows, ("id", "message", "tools"))
    _import("examples", rows, server, as_json, lambda stub: stub.ImportExamples, request)


@app.command()
def fit(
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="Rows of id, message and history.")
    ] = None,
    message: Annotated[
        str | None, typer.Option("--message", help="One message, in place of FILE.")
    ] = None,
    max_tools: Annotated[
        int, typer.Option(min=0, max=10_000, help="The most tools for a message.")
    ] = 5,
    no_abstain: Annotated[
        bool, typer.Option("--no-abstain", help="Give the best tools even if none fits.")
    ] = False,
    server: ServerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the tools, the rules and the prompt that each message would get."""
    if (file is None) == (message is None):
        raise BadInput("give either FILE or --message")
    rows = read_rows(file) if file is not None else [Row("--message", 1, {"message": message})]
    if not rows:
        warn(f"{'stdin' if file == '-' else file} has no rows")
    requests = [reading.read_turn(row, max_tools, no_abstain) for row in rows]
    warn_of_unknown_fields(rows, ("id", "message", "history"))
    shown, skipped = table("id", "tier", "tools", "rules"), set[turn_pb2.Skip.ValueType]()
    with connect(server) as remote, progress("Fitting", len(rows)) as advance:
        stub = TailorServiceStub(remote.channel)
        for row, request in zip(rows, requests, strict=True):
            response = _fit_row(stub, remote, row, request)
            skipped.update(response.skipped)
            result = _result(row, response)
            if as_json:
                print_json(result)
            else:
                names = (", ".join(result[key]) or "-" for key in ("tools", "rules"))
                shown.add_row(str(result["id"]), result["tier"], *names)
            advance(1)
    if not as_json:
        stdout.print(shown, *([result["prompt"]] if message is not None else []), sep="\n")
    for skip in sorted(skipped):
        cause = turn_pb2.Skip.Name(skip).removeprefix("SKIP_").replace("_", " ").lower()
        warn(f"some messages were fitted with a part left out: {cause}")


def _rows_of(file: str) -> list[Row]:
    if rows := read_rows(file):
        return rows
    raise BadInput(f"{'stdin' if file == '-' else file} has no rows, so nothing was imported")


def _import(
    what: str,
    rows: Sequence[Row],
    server: str | None,
    as_json: bool,
    method: Callable[[TailorServiceStub], Any],
    request: object,
) -> None:
    with connect(server) as remote, stderr.status(f"Importing {what}"):
        call = method(TailorServiceStub(remote.channel))
        try:
            response = call(request, metadata=remote.metadata, timeout=_IMPORT_SECONDS)
        except grpc.RpcError as error:
            place = re.match(r"\w+\[(\d+)\]", error_info(error).metadata.get("field", ""))
            if not place:
                raise
            cause = str(error.details()).removeprefix(place[0]).lstrip(".: ")
            raise rows[int(place[1])].bad(f"{cause}. Nothing was imported.") from None
    counts = {field.name: getattr(response, field.name) for field in response.DESCRIPTOR.fields}
    if as_json:
        print_json(counts)
    else:
        stdout.print(f"{what.capitalize()}: " + ", ".join(f"{n:,} {k}" for k, n in counts.items()))


def _fit_row(
    stub: TailorServiceStub, remote: Remote, row: Row, request: turn_pb2.FitTurnRequest
) -> turn_pb2.FitTurnResponse:
    try:
        return stub.FitTurn(request, metadata=remote.metadata, timeout=_FIT_SECONDS)
    except grpc.RpcError as error:
        if is_about_input(error):
            raise row.bad(str(error.details())) from None
        raise


def _result(row: Row, response: turn_pb2.FitTurnResponse) -> dict[str, Any]:
    best_first = sorted(response.tools, key=lambda tool: tool.rank)
    return {
        "id": row.fields.get("id", row.line),
        "tools": [tool.name for tool in best_first],
        "rules": [preached.rule.id for preached in response.sermon],
        "tier": turn_pb2.Tier.Name(response.tier).removeprefix("TIER_").lower(),
        "prompt": "\n\n".join(filter(None, (response.stable_prompt, response.turn_prompt))),
    }
