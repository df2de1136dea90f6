"""Gives a metric's name its title, so that results can be worded without the metrics at hand."""

from evaldesk.domain.titled_names import TitledName
from evaldesk.metrics.registry import metric_of


def titled_metric(name: str) -> TitledName:
    """A metric that has no name of its own goes by its kind, and so has that kind's title."""
    metric = metric_of(name)
    return TitledName(name, metric.title if metric else None)
