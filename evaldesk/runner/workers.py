"""A fixed number of workers over a supply that comes a page at a time, so memory does not grow with the dataset."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence

from evaldesk.runner.case_evaluator import gather_or_cancel


async def work_through[T](
    next_page: Callable[[], Awaitable[Sequence[T]]], handle: Callable[[T], Awaitable[None]], workers: int
) -> None:
    """Until a page is empty."""
    waiting: deque[T] = deque()
    refilling, is_exhausted = asyncio.Lock(), False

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
