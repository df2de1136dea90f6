"""An experiment: runs that are ranked together, each of which is one of its variants."""

from dataclasses import dataclass

from evaldesk.domain.jobs import Job


@dataclass(frozen=True)
class Experiment:
    """Its job carries out the runs that it began. It may also rank runs that existed before it."""

    job: Job
    run_ids: tuple[int, ...]
    """Of its variants, in the order in which they were given."""
    droppable_ids: frozenset[int]
    """The runs that may be ended early, once they clearly lose."""

    @property
    def id(self) -> int:
        return self.job.id

    @property
    def name(self) -> str:
        return self.job.name

    @property
    def drops_losers(self) -> bool:
        return bool(self.droppable_ids)
