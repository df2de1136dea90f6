"""The command tree."""

from typing import Annotated

import typer

from evaldesk import __version__
from evaldesk.cli import cases, comparing, datasets, grades, results, runs, window, workspaces
from evaldesk.domain.i18n import tr

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.add_typer(datasets.app, name="dataset")
app.add_typer(cases.app, name="case")
app.add_typer(grades.app, name="grade")
app.add_typer(workspaces.app, name="workspace")
app.add_typer(runs.app)
app.add_typer(results.app)
app.add_typer(comparing.app)
app.command(help=tr("Receive async agents' results until Ctrl-C."))(workspaces.serve)
app.command(help=tr("Open the window on a sample workspace."))(window.demo)


@app.callback(invoke_without_command=True, help=tr("Evaluate AI apps with no code. With no command, opens the window."))
def root(
    context: typer.Context,
    workspace: Annotated[
        str | None,
        typer.Option(
            envvar="EVALDESK_WORKSPACE", metavar="FILE|URL", help=tr("A workspace file, or a PostgreSQL URL.")
        ),
    ] = None,
    version: Annotated[bool, typer.Option("--version", help=tr("Print the version."))] = False,
) -> None:
    context.obj = workspace
    if version:
        print(__version__)
        raise typer.Exit
    if context.invoked_subcommand is None:
        window.open_window(workspace)
