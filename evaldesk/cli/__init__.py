"""The command line."""

import io
import os
import sys

from evaldesk.domain.errors import EvaldeskError
from evaldesk.domain.i18n import tr
from evaldesk.environment import log_crash, prepare_process

GATE_FAILED, REFUSED, INCOMPLETE, CRASHED, BROKEN_PIPE = 1, 2, 3, 70, 141


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A console that lacks a character must not end the command.
            stream.reconfigure(errors="backslashreplace")
    prepare_process()
    from evaldesk.cli.app import app
    from evaldesk.cli.output import note

    try:
        try:
            app(prog_name="evaldesk")
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except EvaldeskError as error:
        note(f"{error.code}: {error}")
        sys.exit(REFUSED)
    except BrokenPipeError:
        # A reader such as `head` has had enough. Python would complain again as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(BROKEN_PIPE)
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
