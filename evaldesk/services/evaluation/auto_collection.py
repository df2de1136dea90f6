"""The `auto` collection of a dataset. Its runs record the choice, so that later ones keep it and compare."""

from typing import NamedTuple

from evaldesk.domain.spec.eval_spec import AutoChoice, EvalSpec, MetricSpec
from evaldesk.domain.spec.sections import parse
from evaldesk.metrics.auto import auto_metrics, choose_for
from evaldesk.services.evaluation.specs import chosen_case_ids
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import readable_dataset
from evaldesk.store import cases as case_store
from evaldesk.store import runs as run_store

_SAMPLE_SIZE = 500


class AutoChoices(NamedTuple):
    kept: AutoChoice
    """As the dataset's last run on `auto` had it, or else the fresh one."""
    fresh: AutoChoice
    """For the cases as they are now."""


def auto_choices(workspace: Workspace, dataset_id: int) -> AutoChoices:
    with workspace.database.reading() as connection:
        readable_dataset(connection, dataset_id, or_trashed=True)
        case_ids = chosen_case_ids(connection, dataset_id, None)
        spread = case_ids[:: max(1, len(case_ids) // _SAMPLE_SIZE)]
        fresh = choose_for([case.content for case in case_store.by_ids(connection, dataset_id, spread)])
        earlier = next((spec.auto for spec in run_store.specs_on(connection, dataset_id) if spec.auto), None)
    # Runs without references have no verdicts to stay comparable with.
    if earlier is None or earlier.references == "none":
        return AutoChoices(kept=fresh, fresh=fresh)
    return AutoChoices(kept=earlier, fresh=fresh)


def with_auto_metrics(spec: EvalSpec, choice: AutoChoice) -> EvalSpec:
    """The spec's own metrics add to the chosen ones, and replace any of the same name."""
    own = {metric.label for metric in spec.metrics}
    chosen = [parse(MetricSpec, entry) for entry in auto_metrics(choice, has_judge=spec.judge is not None)]
    metrics = [metric for metric in chosen if metric.label not in own] + spec.metrics
    return spec.model_copy(update={"auto": choice, "metrics": metrics})
