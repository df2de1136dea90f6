"""The window's navigation."""

from heapq import nlargest
from typing import NamedTuple

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QLabel, QListWidgetItem

from evaldesk.assets import asset_path
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import Job, JobKind, JobStatus
from evaldesk.ui import theme
from evaldesk.ui.backend import Backend
from evaldesk.ui.page import Destination
from evaldesk.ui.pages import SECTIONS
from evaldesk.ui.widgets.basics import PlainList, label, tooltip
from evaldesk.ui.widgets.layouts import STRETCH, column, row

_RECENT = 4
_SECTION_OF_PAGE = {"run": "runs", "jobs": "runs", "experiment": "experiments"}


class _Entry(NamedTuple):
    text: str
    icon: str = ""
    place: Destination | None = None
    """None for a heading."""


class Sidebar(QFrame):
    """The sections, and the newest datasets and runs."""

    navigate = Signal(object)

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.setProperty("kind", "sidebar")
        self._backend = backend
        self._here = Destination("datasets")
        self._entries: list[_Entry] = []
        self.list = PlainList("")
        self.list.setIconSize(QSize(18, 18))
        self.list.setAccessibleName(tr("Navigation"))
        self.list.itemClicked.connect(self._choose)
        self.list.itemActivated.connect(self._choose)
        logo = QLabel()
        logo.setPixmap(QIcon(str(asset_path("icon.svg"))).pixmap(QSize(24, 24)))
        self.setLayout(column(row(logo, label("Evaldesk", "heading"), STRETCH, margin=8), self.list, margin=10))
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 24)
        backend.datasets_changed.connect(self._list_entries)
        backend.runs_changed.connect(self._list_entries)
        self._list_entries()

    def mark(self, here: Destination) -> None:
        self._here = Destination(here.page, here.subject)
        places = [entry.place for entry in self._entries]
        section = Destination(_SECTION_OF_PAGE.get(here.page, "datasets"))
        self.list.setCurrentRow(places.index(self._here if self._here in places else section))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.StyleChange:
            self._draw()

    def _list_entries(self) -> None:
        entries: list[_Entry] = [_Entry(tr(title), icon, Destination(page)) for page, (title, icon) in SECTIONS.items()]
        datasets = self._backend.live_datasets()
        if datasets:
            entries.append(_Entry(tr("Newest datasets")))
            entries += [
                _Entry(dataset.name, "table", Destination("dataset", dataset.id)) for dataset in datasets[:_RECENT]
            ]
        if jobs := self._newest_jobs():
            entries.append(_Entry(tr("Newest runs")))
            entries += [_Entry(job.name, _icon_for(job), Destination(job.kind.value, job.id)) for job in jobs]
        if entries != self._entries:
            self._entries = entries
            self._draw()

    def _newest_jobs(self) -> list[Job]:
        """The newest runs and experiments. An experiment stands for its variants."""
        backend = self._backend
        jobs = [run.job for run in backend.runs.values()] + [each.job for each in backend.experiments.values()]
        return nlargest(_RECENT, (job for job in jobs if not job.parent_id), key=lambda job: job.id)

    def _draw(self) -> None:
        self.list.clear()
        for text, icon, place in self._entries:
            item = QListWidgetItem(text, self.list)
            if place:
                item.setIcon(theme.icon(icon))
                item.setToolTip(tooltip(text) if place.subject else "")
            else:
                item.setFlags(Qt.ItemFlag.NoItemFlags)
        self.mark(self._here)

    def _choose(self, item: QListWidgetItem) -> None:
        if place := self._entries[self.list.row(item)].place:
            self.navigate.emit(place)


def _icon_for(job: Job) -> str:
    if job.is_active:
        return "play-circle"
    if job.status is not JobStatus.COMPLETED:
        return "pause-circle"
    return "trophy" if job.kind is JobKind.EXPERIMENT else "gauge"
