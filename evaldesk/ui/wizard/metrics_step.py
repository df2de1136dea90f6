"""Step one: a collection, which can be adjusted for this run."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtWidgets import QWidget

from evaldesk.domain.i18n import tr
from evaldesk.domain.items import ItemKind
from evaldesk.domain.sections import parse
from evaldesk.domain.spec import MetricSpec
from evaldesk.metrics.registry import scorer_for
from evaldesk.metrics.starters import STARTERS
from evaldesk.services.library import save_item
from evaldesk.ui.backend import Backend
from evaldesk.ui.metrics.metric_set import MetricSet
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import button, combo, label, set_choices
from evaldesk.ui.widgets.dialogs import ask_for_text
from evaldesk.ui.widgets.layouts import column, filled_row

_FIRST_CHOICE = {"metrics": [{"kind": "contains", "whole_words": True}]}


class MetricsStep(QWidget):
    def __init__(self, backend: Backend, earlier: Mapping[str, Any]) -> None:
        super().__init__()
        self._backend = backend
        self.collection, self.set = combo(tr("Metric collection")), MetricSet(backend)
        self.collection.activated.connect(self._load)
        self._as_loaded: dict[str, Any] | None = None
        head = filled_row(
            label(tr("Metric collection"), "strong"),
            self.collection,
            button(tr("Save as Collection…"), self._save),
            spacing=10,
            fill=1,
        )
        self.setLayout(column(head, self.set, spacing=12))
        self.set.show_body(earlier if earlier.get("metrics") else _FIRST_CHOICE)
        self._list(earlier.get("collection"))
        self._load()
        self._recognise(earlier.get("collection_title"))

    def choices(self) -> dict[str, Any]:
        """The collection is named only if it is used as saved."""
        body = self.set.checked_body()
        return body | (
            {"collection": self.collection.currentData()}
            if body["metrics"] == (self._as_loaded or {}).get("metrics")
            else {}
        )

    def title(self) -> str | None:
        return self.collection.currentText() if "collection" in self.choices() else None

    def _recognise(self, title: str | None) -> None:
        """Name the collection that a run used, if it still holds the same metrics."""
        if title and (position := self.collection.findText(title)) > 0:
            body, saved = self.set.body(), self._bodies()[self.collection.itemData(position)][1]
            if _frozen(saved["metrics"]) == _frozen(body["metrics"]):
                self.collection.setCurrentIndex(position)
                self._as_loaded = body

    def _bodies(self) -> dict[str, tuple[str, dict[str, Any]]]:
        saved = {item.uuid: (item.name, item.body) for item in self._backend.items_of(ItemKind.COLLECTION)}
        return saved | {
            key: (tr("Starter: {name}", name=tr(starter.title)), {"metrics": starter.metrics})
            for key, starter in STARTERS.items()
        }

    def _list(self, chosen: str | None) -> None:
        set_choices(
            self.collection,
            [(tr("The metrics below"), None), *((title, key) for key, (title, _) in self._bodies().items())],
            chosen,
        )

    def _load(self) -> None:
        self._as_loaded = None
        if chosen := self._bodies().get(self.collection.currentData()):
            self.set.show_body(chosen[1])
            self._as_loaded = self.set.body()

    @task
    async def _save(self) -> None:
        body = self.set.checked_body()
        if (name := await ask_for_text(self, tr("Name of the new collection"), "", tr("Save"))) is not None:
            item = await self._backend.call(save_item, ItemKind.COLLECTION, name, body)
            await self._backend.refresh()
            self._list(item.uuid)
            self._as_loaded = body


def _frozen(metrics: Sequence[Mapping[str, Any]]) -> list[MetricSpec]:
    return [scorer_for(parse(MetricSpec, entry)).frozen_spec() for entry in metrics]
