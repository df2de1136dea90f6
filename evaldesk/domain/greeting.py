"""What a model did when it was tested with one short request."""

from collections.abc import Sequence
from typing import NamedTuple


class Greeting(NamedTuple):
    reply: str = ""
    latency_ms: float = 0
    dimensions: int | None = None
    """Set if it turned out to be an embeddings model."""
    notes: Sequence[str] = ()
    """Settings that the server refused."""
