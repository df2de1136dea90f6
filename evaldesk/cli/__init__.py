"""The command line."""

import io
import sys

from evaldesk.domain.errors import EvaldeskError
from evaldesk.domain.i18n import tr
from evaldesk.environment import log_crash, prepare_process

# Exit codes. The last two are the conventional ones for a software error and for SIGPIPE.
GATE_FAILED = 1
REFUSED = 2
INCOMPLETE = 3
CRASHED = 70
BROKEN_PIPE = 141


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A console that lacks a character must not end the command.
            stream.reconfigure(errors="backslashreplace")
    prepare_process()
    from evaldesk.cli.app import app
    from evaldesk.cli.output import note

    try:
        app(prog_name="evaldesk")
    except EvaldeskError as error:
        note(f"{error.code}: {error}")
        sys.exit(REFUSED)
    except Exception as error:
        if (log := log_crash(error)) is None:
            raise
        note(
            tr(
                "Evaldesk met an unexpected error ({kind}). The details are in {log}",
                kind=type(error).__name__,
                log=log,
            )
        )
        sys.exit(CRASHED)
