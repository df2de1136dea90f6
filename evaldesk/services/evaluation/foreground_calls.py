"""Calls that a person waits for, outside any job."""

import asyncio
from collections.abc import Awaitable, Callable

from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.http.failures import CallFailed
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.progress import Progress
from evaldesk.runner.job_loop import run_event_loop

_CANCEL_CHECK_SECONDS = 0.05


def until_done[T](calls: CallSession, work: Callable[[], Awaitable[T]], progress: Progress) -> T:
    """Run calls on this thread. Cancelling through `progress` ends them at once."""

    async def supervise() -> T:
        task = asyncio.ensure_future(work())
        try:
            await asyncio.wait([task], timeout=_CANCEL_CHECK_SECONDS)
            while not task.done():
                progress(0)
                await asyncio.wait([task], timeout=_CANCEL_CHECK_SECONDS)
            return task.result()
        except CallFailed as failure:
            raise InvalidInput(str(failure)) from None
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            await calls.close()

    return run_event_loop(supervise())
