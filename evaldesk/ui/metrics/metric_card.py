"""One metric of a collection. Its explanation and its settings come from the registry."""

from collections.abc import Mapping
from itertools import batched
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDoubleSpinBox, QFrame

from evaldesk.domain.cases import field_label
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.eval_spec import MetricSpec
from evaldesk.domain.spec.model_roles import MODEL_ROLES
from evaldesk.metrics.base import OUTPUT, Metric, ModelMetric, PlainMetric
from evaldesk.ui.widgets.basics import ElidedLabel, combo, icon_button, label, tooltip
from evaldesk.ui.widgets.controls import Choice, Number, Switch
from evaldesk.ui.widgets.form import Form
from evaldesk.ui.widgets.layouts import STRETCH, column, filled_row, panel, row, shared_row


class MetricCard(QFrame):
    removed = Signal()

    def __init__(self, metric: Metric[Any], entry: Mapping[str, Any]) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self.definition = metric
        self.common = Form(self, MetricSpec)
        self.settings = Form(self, metric.settings)
        self.threshold = QDoubleSpinBox(minimum=0, maximum=1, singleStep=0.05)
        self._given_threshold: float = entry.get("threshold", metric.threshold)
        self.threshold.setDecimals(_decimals_for(self._given_threshold))
        self.threshold.setValue(self._given_threshold)
        self._shown_threshold = self.threshold.value()
        self._threshold_caption = label(tr("Passes from"), "muted")
        self.role = combo(tr("Role"), [(tr("Decides"), False), (tr("Only informs"), True)])
        informs = entry.get("informational")
        self.role.setCurrentIndex(self.role.findData(metric.informs if informs is None else informs))
        self.role.setToolTip(tooltip(tr("A metric that only informs is shown, but passes or fails no case.")))
        self.role.currentIndexChanged.connect(self._follow)
        self.threshold.setAccessibleName(tr("Passes from"))
        self._title = ElidedLabel("strong")
        self.options = icon_button("sliders-horizontal", tr("Options"))
        self.options.setCheckable(True)
        self._details = panel(
            column(
                *self._setting_rows(),
                self.common.part("name", placeholder=tr(metric.title)),
                self.common.part("strict"),
                spacing=10,
            )
        )
        self._details.setContentsMargins(0, 8, 0, 0)
        self.options.toggled.connect(self._details.setVisible)
        head = filled_row(
            self._title,
            self._threshold_caption,
            self.threshold,
            self.role,
            self.options,
            icon_button("x", tr("Remove"), self.removed.emit),
            spacing=6,
        )
        layout = column(
            head,
            label(f"{tr(metric.summary)} {_needs_text(metric)}".strip(), "muted", wrap=True),
            self._details,
            spacing=0,
        )
        layout.setContentsMargins(14, 8, 8, 12)
        self.setLayout(layout)
        self.common.changed.connect(self._follow)
        self.common.set_values(entry)
        self.settings.set_values(entry)
        # A metric that cannot work without a setting shows its options at once.
        is_incomplete = any(
            field.is_required() or (field.json_schema_extra and not entry.get("steps"))
            for key, field in self.settings.fields.items()
            if not entry.get(key)
        )
        self.options.setChecked(is_incomplete)
        self._details.setVisible(is_incomplete)
        self._follow()

    @property
    def uses(self) -> str | None:
        return self.definition.uses if isinstance(self.definition, ModelMetric) else None

    @property
    def may_appeal(self) -> bool:
        return isinstance(self.definition, PlainMetric) and self.definition.appeal is not None

    def focus_first_option(self) -> None:
        """Lead to what must be filled in, if the card opened with its options for that."""
        if self.options.isChecked() and self.settings.controls:
            next(iter(self.settings.controls.values())).setFocus()

    def entry(self) -> dict[str, Any]:
        # The box shows only so many decimals.
        is_edited = self.threshold.value() != self._shown_threshold
        return {
            "kind": self.definition.kind,
            "threshold": self.threshold.value() if is_edited else self._given_threshold,
            "informational": self.role.currentData(),
            **self.common.values(),
            **self.settings.values(),
        }

    def _setting_rows(self) -> list[Any]:
        """Wide controls get a row each, small ones share rows of three, and the switches share the last."""
        parts = {key: self.settings.part(key) for key in self.settings.fields}
        switches = [parts.pop(key) for key in list(parts) if isinstance(self.settings.controls[key], Switch)]
        small = [parts.pop(key) for key in list(parts) if isinstance(self.settings.controls[key], Number | Choice)]
        return [
            *parts.values(),
            *(shared_row(*group) for group in batched(small, 3)),
            *([row(*switches, STRETCH, spacing=16)] if switches else []),
        ]

    def _follow(self) -> None:
        self._title.setText(self.common.controls["name"].value() or tr(self.definition.title))
        self.threshold.setEnabled(not self.common.controls["strict"].value())
        for part in (self._threshold_caption, self.threshold):
            part.setVisible(not self.role.currentData())


def _decimals_for(threshold: float) -> int:
    """Two, or as many more as show it exactly, up to four."""
    for decimals in (2, 3):
        if round(threshold, decimals) == threshold:
            return decimals
    return 4


def _needs_text(metric: Metric[Any]) -> str:
    needs = [field_label(key) for key in metric.needs if key != OUTPUT]
    if isinstance(metric, ModelMetric):
        needs.append(tr(MODEL_ROLES[metric.uses].title))
    return tr("Needs: {fields}.", fields=", ".join(needs)) if needs else ""
