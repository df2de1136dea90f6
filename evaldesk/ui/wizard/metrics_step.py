"""Step one: the metrics. Their cards and settings come from the registry."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFrame, QWidget

from evaldesk.domain.cases import field_label
from evaldesk.domain.i18n import tr, trn
from evaldesk.metrics.base import Metric
from evaldesk.metrics.registry import all_metrics
from evaldesk.ui.widgets.basics import STRETCH, column, label, panel, row, scrolling, set_tone

_FIRST_CHOICE = [{"kind": "contains"}]


class MetricCard(QFrame):
    def __init__(self, metric: Metric[Any], earlier: Mapping[str, Any] | None, lacking: Mapping[str, int]) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._kind = metric.kind
        values = earlier or {}
        self.chosen = QCheckBox(tr(metric.title))
        self.chosen.setProperty("kind", "strong")
        self.threshold = QDoubleSpinBox(minimum=0, maximum=1, singleStep=0.05)
        self.threshold.setValue(values.get("threshold", metric.threshold))
        self.threshold.setAccessibleName(tr("Passes from"))
        self.switches = {
            name: QCheckBox(tr(field.title or name)) for name, field in metric.settings.model_fields.items()
        }
        for name, switch in self.switches.items():
            switch.setChecked(values.get(name, metric.settings.model_fields[name].default))
        settings = panel(row(*self.switches.values(), label(tr("Passes from"), "muted"), self.threshold, spacing=12))
        self.chosen.toggled.connect(settings.setEnabled)
        self.chosen.setChecked(earlier is not None)
        settings.setEnabled(earlier is not None)
        layout = column(
            row(self.chosen, STRETCH, settings), label(tr(metric.summary), "muted", wrap=True), spacing=2, margin=14
        )
        for key in metric.needs:
            if lacking[key]:
                text = trn(
                    "Not applicable to {n} case that lacks the field “{field}”.",
                    "Not applicable to {n} cases that lack the field “{field}”.",
                    lacking[key],
                    field=field_label(key),
                )
                layout.addWidget(warning := label(text, wrap=True))
                set_tone(warning, "warning")
        self.setLayout(layout)

    def entry(self) -> dict[str, Any]:
        switches = {name: switch.isChecked() for name, switch in self.switches.items()}
        return {"kind": self._kind, "threshold": self.threshold.value(), **switches}


class MetricsStep(QWidget):
    def __init__(self, earlier: Mapping[str, Any], lacking: Mapping[str, int]) -> None:
        super().__init__()
        entries = {entry["kind"]: entry for entry in earlier.get("metrics", _FIRST_CHOICE)}
        self.cards = {kind: MetricCard(metric, entries.get(kind), lacking) for kind, metric in all_metrics().items()}
        intro = label(tr("A case passes when every chosen metric reaches its threshold."), "muted", wrap=True)
        self.setLayout(column(intro, scrolling(column(*self.cards.values(), STRETCH, spacing=10)), spacing=12))

    def entries(self) -> list[dict[str, Any]]:
        return [card.entry() for card in self.cards.values() if card.chosen.isChecked()]
