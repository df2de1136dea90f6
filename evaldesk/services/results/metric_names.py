"""Gives a metric's name its title, so that results can be worded without the metrics at hand."""

from evaldesk.domain.spec.model_roles import MODEL_ROLES
from evaldesk.domain.titled_names import TitledName
from evaldesk.metrics.registry import metric_of


def titled_metric(name: str) -> TitledName:
    """A metric that has no name of its own goes by its kind, and so has that kind's title."""
    metric = metric_of(name)
    return TitledName(name, metric.title if metric else None)


def titled_role_or_metric(name: str) -> TitledName:
    return TitledName(name, MODEL_ROLES[name].title) if name in MODEL_ROLES else titled_metric(name)
