"""Runs one service call in another process.

A thread would share the interpreter lock with the window, and every painted cell would wait for it.
"""

import multiprocessing
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from evaldesk.domain.errors import Cancelled, EvaldeskError
from evaldesk.domain.progress import Progress
from evaldesk.environment import prepare_process
from evaldesk.services.workspace import Workspace


def call_in_process[T](workspace: Workspace, function: Callable[..., T], *arguments: Any, progress: Progress) -> T:
    """Like `function(workspace, *arguments, progress=progress)`."""
    workspace.database.require_in_place()
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(
        target=_serve, args=(theirs, workspace.database.address, workspace.user, function, arguments)
    )
    process.start()
    theirs.close()
    try:
        while True:
            kind, value = ours.recv()
            if kind == "result":
                return value  # type: ignore[no-any-return]
            if kind == "error":
                raise value
            try:
                progress(value)
            except Cancelled:
                ours.send(False)
            else:
                ours.send(True)
    except EOFError, ConnectionError:
        raise RuntimeError(f"The process for {function.__name__} ended without a result") from None
    finally:
        ours.close()
        process.join()


def _serve(pipe: Connection, address: str, user: str, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    prepare_process()

    def progress(fraction: float) -> None:
        pipe.send(("progress", fraction))
        if not pipe.recv():
            raise Cancelled

    try:
        workspace = Workspace(address, user=user)
        try:
            pipe.send(("result", function(workspace, *arguments, progress=progress)))
        finally:
            workspace.close()
    except EvaldeskError as error:
        pipe.send(("error", error))
    except EOFError, ConnectionError:
        pass  # The window has gone, and the unfinished work has been rolled back.
    except Exception:
        pipe.send(("error", RuntimeError(traceback.format_exc())))
