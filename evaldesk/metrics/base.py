"""What a metric is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from evaldesk.domain.cases import Content
from evaldesk.domain.outcomes import Score


class Settings(BaseModel):
    """A metric's own options. Each field's title labels its control in the wizard."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)


S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Metric(Generic[S]):
    kind: str
    title: str
    summary: str
    needs: tuple[str, ...]
    """Case fields without which the metric is not applicable."""
    threshold: float
    settings: type[S]
    score: Callable[[str, Content, S], Score]
    """Scores an output that is not blank, on a case that has every needed field."""
