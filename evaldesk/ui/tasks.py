"""Coroutines as slots."""

import asyncio
import functools
import sys
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate

from PySide6.QtCore import QObject

from evaldesk.domain.errors import Cancelled, EvaldeskError

type _Method[Owner: QObject, **P] = Callable[Concatenate[Owner, P], Coroutine[Any, Any, None]]


class _Tasks:
    """One object's running tasks, which end with it."""

    def __init__(self, owner: QObject) -> None:
        self.running: dict[asyncio.Task[None], str] = {}
        owner.destroyed.connect(self.cancel)

    def cancel(self, *, only: str | None = None) -> None:
        for running, name in self.running.items():
            if only in (None, name):
                running.cancel()


def task[Owner: QObject, **P](method: _Method[Owner, P]) -> Callable[Concatenate[Owner, P], None]:
    """Make a coroutine method a slot. A refusal goes to the nearest `show_error`; anything else is a crash."""
    return _slot(method, replaces_earlier=False)


def latest_task[Owner: QObject, **P](method: _Method[Owner, P]) -> Callable[Concatenate[Owner, P], None]:
    """Like `task`, for loading: a new call cancels the one before, so a slow answer cannot overwrite a newer one."""
    return _slot(method, replaces_earlier=True)


def _slot[Owner: QObject, **P](
    method: _Method[Owner, P], *, replaces_earlier: bool
) -> Callable[Concatenate[Owner, P], None]:
    argument_count = method.__code__.co_argcount - 1

    @functools.wraps(method)
    def start(owner: Owner, /, *arguments: Any, **named: Any) -> None:
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            return  # Qt delivers a last timer or signal after the loop has ended.
        if "_tasks" not in vars(owner):
            vars(owner)["_tasks"] = _Tasks(owner)
        tasks = vars(owner)["_tasks"]
        if replaces_earlier:
            tasks.cancel(only=method.__name__)

        async def run() -> None:
            try:
                # A signal may carry more than the method asks for.
                await method(owner, *arguments[:argument_count], **named)
            except Cancelled:
                pass
            except EvaldeskError as error:
                _show(owner, error)
            except Exception as error:
                sys.excepthook(type(error), error, error.__traceback__)

        started = loop.create_task(run())
        tasks.running[started] = method.__name__
        started.add_done_callback(tasks.running.pop)

    return start


def _show(owner: QObject | None, error: EvaldeskError) -> None:
    while owner is not None:
        if show_error := getattr(owner, "show_error", None):
            show_error(error)
            return
        owner = owner.parent()
    sys.excepthook(type(error), error, error.__traceback__)
