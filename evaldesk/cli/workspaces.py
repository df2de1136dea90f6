"""`evaldesk workspace` and `evaldesk serve`."""

import signal
import time
from contextlib import suppress
from pathlib import Path

import typer

from evaldesk.cli.options import AsJson, Location, open_workspace
from evaldesk.cli.output import note, print_json, say
from evaldesk.domain.i18n import tr

app = typer.Typer(help=tr("Set a workspace up, and look after it."), no_args_is_help=True)


def serve(context: typer.Context, location: Location = None) -> None:
    from evaldesk.services.evaluation.result_receiver import callback_url, receiver_host, receiver_settings

    workspace = open_workspace(context, location)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), receiver_host(workspace) as host:
        host.require_answering()
        note(tr("The agent posts its results to {url}", url=callback_url(receiver_settings(workspace))))
        while True:
            time.sleep(3600)


@app.command("new-key", help=tr("Make a new API key for the result receiver. The old one stops working."))
def new_key(context: typer.Context, location: Location = None) -> None:
    from evaldesk.services.evaluation.result_receiver import rotate_key

    say(rotate_key(open_workspace(context, location)))
    note(tr("Copy the key now. Only its hash is kept."))


@app.command("clear-cache", help=tr("Forget the judge's cached verdicts."))
def clear_cache(context: typer.Context, location: Location = None) -> None:
    from evaldesk.services.workspace.settings import clear_judge_cache

    clear_judge_cache(open_workspace(context, location))
    note(tr("The cache is empty."))


@app.command(help=tr("As the administrator, set a PostgreSQL database up, or migrate it after an update."))
def init(context: typer.Context, location: Location = None) -> None:
    from evaldesk.services.workspace.administration import initialize

    initialize(location or context.obj)
    note(tr("The workspace is ready."))


@app.command("add-member", help=tr("Let a database login use the workspace."))
def add(context: typer.Context, login: str, location: Location = None) -> None:
    from evaldesk.services.workspace.administration import add_member

    add_member(open_workspace(context, location), login)
    note(tr("“{login}” is a member.", login=login))


@app.command("remove-member", help=tr("Take a login's access away. Their datasets stay."))
def remove(context: typer.Context, login: str, location: Location = None) -> None:
    from evaldesk.services.workspace.administration import remove_member

    remove_member(open_workspace(context, location), login)
    note(tr("“{login}” has been removed.", login=login))


@app.command(help=tr("List the members."))
def members(context: typer.Context, as_json: AsJson = False, location: Location = None) -> None:
    from evaldesk.services.workspace.administration import list_members

    logins = list_members(open_workspace(context, location))
    if as_json:
        print_json(logins)
    else:
        say("\n".join(logins))


@app.command("hand-over", help=tr("Give a leaver's datasets, runs and saved items to another member."))
def hand(context: typer.Context, leaver: str, heir: str, location: Location = None) -> None:
    from evaldesk.services.workspace.administration import hand_over

    count = hand_over(open_workspace(context, location), leaver, heir)
    note(
        tr(
            "{login} now has the runs, saved items and datasets of {leaver}. Datasets: {count:,}.",
            login=heir,
            leaver=leaver,
            count=count,
        )
    )


@app.command("back-up", help=tr("Copy a workspace file, even while it is in use."))
def backup(context: typer.Context, file: Path, location: Location = None) -> None:
    from evaldesk.services.workspace.backups import back_up

    back_up(open_workspace(context, location), file)
    note(tr("Saved {file}.", file=file))


@app.command(help=tr("Put a backup in the workspace's place. What it held is kept beside it."))
def restore(context: typer.Context, file: Path, location: Location = None) -> None:
    from evaldesk.presentation.workspace_wording import restored_text
    from evaldesk.services.workspace.backups import restore

    note(restored_text(restore(location or context.obj, file)))
