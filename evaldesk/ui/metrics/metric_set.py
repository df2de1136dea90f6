"""A set of metrics with the models that they use. Collections, the wizard and re-scoring share it."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu, QWidget

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.eval_spec import Collection
from evaldesk.domain.spec.model_roles import JUDGE, MODEL_ROLES
from evaldesk.domain.spec.sections import parse
from evaldesk.metrics.base import ModelMetric
from evaldesk.metrics.registry import all_metrics, metric_of, scorer_for
from evaldesk.ui.backend import Backend
from evaldesk.ui.metrics.metric_card import MetricCard
from evaldesk.ui.settings.model_editor import model_picker
from evaldesk.ui.widgets.basics import button, label, tooltip
from evaldesk.ui.widgets.layouts import STRETCH, captioned, clear, column, filled_row, panel, scrolling, shared_row


class MetricSet(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.cards: list[MetricCard] = []
        self.offers_judge = False
        """A judge can be chosen, even if no metric would ask it yet."""
        self._cards = column(spacing=8)
        titles = {role.key: tr(role.title) for role in MODEL_ROLES.values()}
        self.models = {role: model_picker(backend, title) for role, title in titles.items()}
        self.models[JUDGE].allow_none(tr("None: rules alone, on this computer"))
        self.models[JUDGE].set_value(None)
        self._model_parts = {role: panel(captioned(titles[role], picker)) for role, picker in self.models.items()}
        self.add = button(tr("Add Metric"), icon="plus")
        self.add.setMenu(self._menu())
        rule = label(tr("A case passes when every metric that decides reaches its threshold."), "muted", wrap=True)
        self._none = label(tr("Choose at least one metric."), "muted")
        self._scroll = scrolling(column(self._cards, self._none, STRETCH))
        foot = filled_row(self.add, rule, spacing=12, fill=1)
        self.setLayout(column(self._scroll, foot, shared_row(*self._model_parts.values()), spacing=10))

    def body(self) -> dict[str, Any]:
        used = {
            role: picker.value() for role, picker in self.models.items() if self._is_offered(role) and picker.value()
        }
        return {"metrics": [card.entry() for card in self.cards], **used}

    def checked_body(self) -> dict[str, Any]:
        """The metrics and models, or `InvalidInput` if they cannot score."""
        if not self.cards:
            raise InvalidInput(tr("Choose at least one metric."))
        for metric in parse(Collection, self.body(), by_title=True).metrics:
            scorer_for(metric, by_title=True)
        for role in MODEL_ROLES.values():
            if self._is_used(role.key) and not self.models[role.key].value():
                raise InvalidInput(tr(role.when_missing))
        return self.body()

    def show_body(self, body: Mapping[str, Any]) -> None:
        clear(self._cards)
        self.cards = []
        for entry in body.get("metrics", ()):
            self._append(entry)
        self._show_models()
        for role, picker in self.models.items():
            picker.set_value(body.get(role) or picker.value())

    def add_metric(self, kind: str) -> None:
        copies = sum(card.definition.kind == kind for card in self.cards)
        self._append({"kind": kind, **({"name": f"{tr(all_metrics()[kind].title)} {copies + 1}"} if copies else {})})
        self._show_models()
        QTimer.singleShot(50, self, self._show_last)

    def _show_last(self) -> None:
        self._scroll.verticalScrollBar().setValue(self.cards[-1].y() if self.cards else 0)
        if self.cards:
            self.cards[-1].focus_first_option()

    def _append(self, entry: Mapping[str, Any]) -> None:
        if metric := metric_of(entry["kind"]):
            card = MetricCard(metric, {**entry, "name": None} if entry.get("name") == metric.kind else entry)
            card.removed.connect(self._remove)
            self.cards.append(card)
            self._cards.addWidget(card)

    def _remove(self) -> None:
        card = self.sender()
        assert isinstance(card, MetricCard)
        self.cards.remove(card)
        card.hide()
        card.deleteLater()
        self._show_models()

    def _is_used(self, role: str) -> bool:
        return any(card.uses == role for card in self.cards)

    def _is_offered(self, role: str) -> bool:
        is_optional = role == JUDGE and (self.offers_judge or any(card.may_appeal for card in self.cards))
        return is_optional or self._is_used(role)

    def _show_models(self) -> None:
        self._none.setVisible(not self.cards)
        # A judge costs calls and sees the cases, so none is chosen unasked where rules can do without.
        is_needed = self._is_used(JUDGE) and not self.offers_judge
        self.models[JUDGE].allow_none("" if is_needed else tr("None: rules alone, on this computer"))
        for role, part in self._model_parts.items():
            part.setVisible(self._is_offered(role))

    def _menu(self) -> QMenu:
        menu = QMenu(self)
        groups: dict[str | None, str] = {None: tr("With no model")}
        groups |= {role.key: tr(role.metrics_title) for role in MODEL_ROLES.values()}
        menus = {role: menu.addMenu(title) for role, title in groups.items()}
        for metric in sorted(all_metrics().values(), key=lambda metric: tr(metric.title).casefold()):
            group = menus[metric.uses if isinstance(metric, ModelMetric) else None]
            group.setToolTipsVisible(True)
            action = group.addAction(tr(metric.title))
            action.setObjectName(metric.kind)
            action.setToolTip(tooltip(tr(metric.summary)))
            action.triggered.connect(self._add_chosen)
        return menu

    def _add_chosen(self) -> None:
        self.add_metric(self.sender().objectName())
