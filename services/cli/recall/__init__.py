"""`trueloom recall`."""

import typer

from trueloom.cli.recall.asking import ask, teach
from trueloom.cli.recall.exporting import export
from trueloom.cli.recall.importing import import_notes
from trueloom.cli.recall.reindexing import reindex

app = typer.Typer(help="Store notes, and find them by meaning.", no_args_is_help=True)
app.command("import")(import_notes)
for command in (ask, teach, export, reindex):
    app.command()(command)
