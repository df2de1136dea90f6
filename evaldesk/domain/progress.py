"""How long work reports progress. The callback raises `Cancelled` to stop the work."""

from collections.abc import Callable, Iterable, Iterator

Progress = Callable[[float], None]


def ignore_progress(fraction: float) -> None:
    pass


def reporting[T](items: Iterable[T], total: int, progress: Progress) -> Iterator[T]:
    for index, item in enumerate(items):
        if index % 1000 == 0:
            progress(min(1.0, index / max(total, 1)))
        yield item
