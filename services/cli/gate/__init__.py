"""`trueloom gate`."""

import typer

from trueloom.cli.gate.check import check
from trueloom.cli.gate.label import label
from trueloom.cli.gate.train import train

app = typer.Typer(help="Check an agent's replies against its tool calls.", no_args_is_help=True)
app.command()(check)
app.command()(label)
app.command()(train)
