"""A fixed number of workers over a supply that comes a page at a time, so memory does not grow with the dataset."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from typing import Any

from evaldesk.clients.http.budget import CapStop


async def work_through[T](
    next_page: Callable[[], Awaitable[Sequence[T]]], handle: Callable[[T], Awaitable[None]], workers: int
) -> None:
    """Hand each item of each page to `handle`, so many at once, until a page comes empty."""
    waiting: deque[T] = deque()
    refilling = asyncio.Lock()
    is_exhausted = False

    async def refill() -> bool:
        nonlocal is_exhausted
        async with refilling:
            if not waiting and not is_exhausted:
                waiting.extend(await next_page())
                is_exhausted = not waiting
            return bool(waiting)

    async def work() -> None:
        while waiting or await refill():
            await handle(waiting.popleft())

    await gather_or_cancel(work() for _ in range(workers))


async def gather_or_cancel[T](work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Like `asyncio.gather`, but the first failure cancels the rest. At the spending cap they are left to finish."""
    coroutines = list(work)
    if len(coroutines) < 2:
        return [await coroutine for coroutine in coroutines]
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        try:
            return await asyncio.gather(*tasks)
        except CapStop:
            await asyncio.wait(tasks)
            raise
    except BaseException:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise
