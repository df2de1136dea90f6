"""What the commands share: `--json`, and the workspace that `--workspace` names."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evaldesk.cli.output import note
from evaldesk.domain.i18n import tr

if TYPE_CHECKING:
    from evaldesk.services.workspace import Workspace

AsJson = Annotated[bool, typer.Option("--json", help=tr("Print one JSON value."))]
RunName = Annotated[str, typer.Argument(metavar="RUN", help=tr("An id, or a name for its latest run."))]
Trust = Annotated[
    bool, typer.Option("--trust", help=tr("Let saved items that others made send your secrets where they say."))
]
# Accepted after the command as well as before it.
Location = Annotated[str | None, typer.Option("--workspace", hidden=True)]


def open_workspace(context: typer.Context, location: str | None, trust: bool = False) -> Workspace:
    # Imported here, like the services in each command, so that --help needs no database code.
    from evaldesk.services.workspace import Workspace, is_url

    address = location or context.obj
    is_new = bool(address) and not is_url(address) and not Path(address).expanduser().exists()
    workspace = Workspace(address)
    if is_new:
        note(tr("Made a new workspace: {path}", path=workspace.database.location))
    workspace.consents_in_advance = trust
    context.call_on_close(workspace.close)
    return workspace
