"""Step one: a collection, which can be adjusted for this run."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtWidgets import QWidget

from evaldesk.domain.i18n import tr
from evaldesk.domain.items import ItemKind
from evaldesk.domain.spec.eval_spec import MetricSpec, ScoringSpec
from evaldesk.domain.spec.model_roles import JUDGE
from evaldesk.domain.spec.sections import parse
from evaldesk.metrics.auto import AUTO, auto_metrics, explanation
from evaldesk.metrics.registry import metric_of, scorer_for
from evaldesk.metrics.starters import STARTERS
from evaldesk.services.evaluation.auto_collection import AutoChoices
from evaldesk.services.library.items import save_item
from evaldesk.ui.backend import Backend
from evaldesk.ui.metrics.metric_set import MetricSet
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import button, combo, label, set_choices
from evaldesk.ui.widgets.dialogs import ask_for_text
from evaldesk.ui.widgets.layouts import column, filled_row
from evaldesk.ui.widgets.notice import Notice

_OWN = "own"


def scoring_choices(scoring: ScoringSpec) -> dict[str, Any]:
    """How a run was scored, as the `earlier` choices of a `MetricsStep`."""
    return {
        **{role: model.saved_id for role, model in scoring.models.items()},
        "metrics": [metric.model_dump(exclude_none=True) for metric in scoring.metrics if metric_of(metric.kind)],
        "auto": scoring.auto and scoring.auto.model_dump(),
        "collection_title": scoring.collection,
    }


class MetricsStep(QWidget):
    def __init__(self, backend: Backend, earlier: Mapping[str, Any], auto: AutoChoices) -> None:
        """With no `earlier` metrics it begins on Auto."""
        super().__init__()
        self._backend = backend
        self._auto = auto.kept
        self._fresh = auto.fresh
        self.collection = combo(tr("Metric collection"))
        self.set = MetricSet(backend)
        self.collection.activated.connect(self._load)
        self.reason = Notice()
        self._as_loaded: dict[str, Any] | None = None
        head = filled_row(
            label(tr("Metric collection"), "strong"),
            self.collection,
            button(tr("Save as Collection…"), self._save),
            spacing=10,
            fill=1,
        )
        self.setLayout(column(head, self.reason, self.set, spacing=12))
        self.set.show_body(earlier)
        self._list(earlier.get("collection") if earlier.get("metrics") else AUTO)
        self._load()
        self._recognise(tr("Auto") if earlier.get("auto") else earlier.get("collection_title"))
        self.set.models[JUDGE].changed.connect(self._follow_judge)

    def choices(self) -> dict[str, Any]:
        """The step's keys of a spec. The collection is named only if it is used as saved."""
        body = self.set.checked_body()
        if not self._is_as_loaded():
            return body
        auto = {"auto": self._auto.model_dump()} if self.collection.currentData() == AUTO else {}
        return body | auto | {"collection": self.collection.currentData()}

    def title(self) -> str | None:
        return self.collection.currentText() if "collection" in self.choices() else None

    def _is_as_loaded(self) -> bool:
        return self._as_loaded is not None and bool(self.set.body()["metrics"] == self._as_loaded["metrics"])

    def _recognise(self, title: str | None) -> None:
        """Name the collection that a run used, if it still holds the same metrics."""
        if title and (position := self.collection.findText(title)) >= 0:
            saved = self._bodies().get(self.collection.itemData(position))
            if saved and _frozen(saved[1]["metrics"]) == _frozen(self.set.body()["metrics"]):
                self.collection.setCurrentIndex(position)
                self._load()

    def _has_judge(self) -> bool:
        return bool(self.set.models[JUDGE].value())

    def _bodies(self) -> dict[str, tuple[str, dict[str, Any]]]:
        auto = {AUTO: (tr("Auto"), {"metrics": auto_metrics(self._auto, has_judge=self._has_judge())})}
        saved = {item.uuid: (item.name, item.body) for item in self._backend.items_of(ItemKind.COLLECTION)}
        starters = {
            key: (tr("Starter: {name}", name=tr(starter.title)), {"metrics": starter.metrics})
            for key, starter in STARTERS.items()
        }
        return auto | saved | starters

    def _list(self, chosen: str | None) -> None:
        collections = [(title, key) for key, (title, _) in self._bodies().items()]
        set_choices(self.collection, [*collections, (tr("The metrics below"), _OWN)], chosen or _OWN)

    def _load(self) -> None:
        self._as_loaded = None
        is_auto = self.collection.currentData() == AUTO
        self.set.offers_judge = is_auto and (self._auto.passages or self._auto.references == "none")
        if chosen := self._bodies().get(self.collection.currentData()):
            self.set.show_body(chosen[1])
            self._as_loaded = self.set.body()
        self._explain(is_auto)

    def _explain(self, is_auto: bool) -> None:
        text = explanation(self._auto, has_judge=self._has_judge()) if is_auto else ""
        if text and self._auto != self._fresh:
            text += " " + tr("The cases have changed since. The choice is kept, so that runs still compare.")
            self.reason.say(text, "warning", (tr("Choose Again"), self._choose_again))
        else:
            self.reason.say(text)

    def _choose_again(self) -> None:
        self._auto = self._fresh
        self._load()

    def _follow_judge(self) -> None:
        if self.collection.currentData() == AUTO and self._is_as_loaded():
            self._load()

    @task
    async def _save(self) -> None:
        body = self.set.checked_body()
        if (name := await ask_for_text(self, tr("Name of the new collection"), "", tr("Save"))) is not None:
            item = await self._backend.call(save_item, ItemKind.COLLECTION, name, body)
            await self._backend.refresh()
            self._list(item.uuid)
            self._load()


def _frozen(metrics: Sequence[Mapping[str, Any]]) -> list[MetricSpec]:
    return [scorer_for(parse(MetricSpec, entry)).frozen_spec() for entry in metrics]
