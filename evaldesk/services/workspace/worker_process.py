"""Runs one service call in another process.

A thread would share the interpreter lock with the window, and every painted cell would wait for it.
"""

import multiprocessing
import traceback
from collections.abc import Callable
from contextlib import closing
from multiprocessing.connection import Connection
from typing import Any

from evaldesk.domain.errors import Cancelled, EvaldeskError
from evaldesk.domain.progress import Progress
from evaldesk.environment import prepare_process
from evaldesk.services.workspace import Workspace


def call_in_process[T](workspace: Workspace, function: Callable[..., T], *arguments: Any, progress: Progress) -> T:
    """Call `function(workspace, *arguments, progress=progress)` in a new process, and return or raise as it does."""
    workspace.database.require_in_place()
    context = multiprocessing.get_context("spawn")
    pipe, workers_pipe = context.Pipe()
    process = context.Process(
        target=_serve, args=(workers_pipe, workspace.database.address, workspace.user, function, arguments)
    )
    process.start()
    workers_pipe.close()
    try:
        while True:
            match pipe.recv():
                case "result", result:
                    return result  # type: ignore[no-any-return]
                case "error", error:
                    raise error
                case "progress", fraction:
                    pipe.send(_should_go_on(progress, fraction))
    except EOFError, ConnectionError:
        raise RuntimeError(f"The process for {function.__name__} ended without a result") from None
    finally:
        pipe.close()
        process.join()


def _should_go_on(progress: Progress, fraction: float) -> bool:
    """Report the worker's progress. False if the user has cancelled."""
    try:
        progress(fraction)
    except Cancelled:
        return False
    return True


def _serve(pipe: Connection, address: str, user: str, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    """The worker's side: make the call, and send its progress and then its result or its error."""
    prepare_process()

    def progress(fraction: float) -> None:
        pipe.send(("progress", fraction))
        should_go_on = pipe.recv()
        if not should_go_on:
            raise Cancelled

    try:
        with closing(Workspace(address, user=user)) as workspace:
            pipe.send(("result", function(workspace, *arguments, progress=progress)))
    except EvaldeskError as error:
        pipe.send(("error", error))
    except EOFError, ConnectionError:
        pass  # The window has gone, and the unfinished work has been rolled back.
    except Exception:
        pipe.send(("error", RuntimeError(traceback.format_exc())))
