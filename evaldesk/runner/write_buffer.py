"""Collects a run's results until the next commit."""

from evaldesk.runner.batch import Batch


class WriteBuffer:
    """The batch that is filling, and the one that is being committed."""

    def __init__(self) -> None:
        self.batch = Batch()
        self.being_saved = Batch()

    def take(self) -> Batch:
        """Hand the batch over for a commit, and begin another. The one before it must have been committed."""
        self.being_saved = self.batch
        self.batch = Batch()
        return self.being_saved
