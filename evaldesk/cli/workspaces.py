"""`evaldesk workspace` and `evaldesk serve`."""

import signal
import time
from contextlib import suppress

import typer

from evaldesk.cli.options import Location, open_workspace
from evaldesk.cli.output import note, say
from evaldesk.domain.i18n import tr

app = typer.Typer(help="Set a workspace up, and look after it.", no_args_is_help=True)


def serve(context: typer.Context, location: Location = None) -> None:
    """Receive async agents' results until Ctrl-C."""
    from evaldesk.services.receiving import callback_url, receiver_host, receiver_settings

    workspace = open_workspace(context, location)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), receiver_host(workspace) as host:
        host.require_answering()
        note(tr("The agent posts its results to {url}", url=callback_url(receiver_settings(workspace))))
        while True:
            time.sleep(3600)


@app.command("new-key")
def new_key(context: typer.Context, location: Location = None) -> None:
    """Make a new API key for the result receiver. The old one stops working."""
    from evaldesk.services.receiving import rotate_key

    say(rotate_key(open_workspace(context, location)))
    note(tr("Copy the key now. Only its hash is kept."))


@app.command("clear-cache")
def clear_cache(context: typer.Context, location: Location = None) -> None:
    """Forget the judge's cached verdicts."""
    from evaldesk.services.library import clear_cached_verdicts

    clear_cached_verdicts(open_workspace(context, location))
    note(tr("The cache is empty."))
