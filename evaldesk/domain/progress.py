"""How long work reports progress. The callback raises `Cancelled` to stop the work."""

from collections.abc import Callable, Iterable, Iterator

type Progress = Callable[[float], None]
"""Is told the fraction that is done, from 0 to 1."""

# A report may be a round trip to another process, which is too slow for every item.
_ITEMS_PER_REPORT = 1000


def ignore_progress(fraction: float) -> None:
    pass


def with_progress[T](items: Iterable[T], total: int, progress: Progress) -> Iterator[T]:
    """Yield the items, and now and then report how far through `total` they are."""
    for index, item in enumerate(items):
        if index % _ITEMS_PER_REPORT == 0:
            progress(min(1.0, index / max(total, 1)))
        yield item
