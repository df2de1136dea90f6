"""Which dataset a page shows."""

from evaldesk.domain.datasets import Dataset
from evaldesk.ui.backend import Backend


class OpenDataset:
    """The dataset that is open. The page sets `id`, and its parts read it."""

    _last_seen: Dataset

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.id = 0

    def latest(self) -> Dataset:
        """The dataset as it is now, or as last seen if it has been erased or its creator has made it personal."""
        self._last_seen = self._backend.datasets.get(self.id) or self._last_seen
        return self._last_seen
