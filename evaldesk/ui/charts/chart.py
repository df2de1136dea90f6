"""What every chart has: a card, values on hover, a click that leads to cases, and a way out as an image."""

import asyncio
from collections.abc import Sequence
from math import hypot
from typing import Any, NamedTuple

import pyqtgraph
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFrame, QMenu

from evaldesk.domain.errors import StorageError
from evaldesk.domain.i18n import tr
from evaldesk.ui import theme
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import ElidedLabel, icon_button, label, tooltip
from evaldesk.ui.widgets.dialogs import choose_file
from evaldesk.ui.widgets.layouts import column, filled_row

SCORE_TICKS = [(score, f"{score:g}") for score in (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)]
# pyqtgraph's codes for the shapes of dots.
CIRCLE = "o"
SQUARE = "s"
DIAMOND = "d"
TRIANGLE_UP = "t1"
TRIANGLE_DOWN = "t"
_POINTER_REACH_PIXELS = 14


class Hit(NamedTuple):
    """The thing under the pointer."""

    text: str
    """Its tooltip."""
    target: Any = None
    """What `clicked` reports for it. With None, a click does nothing."""


class Chart(QFrame):
    """A card with a title, a caption and a plot. A subclass implements `draw` and `hit`."""

    clicked = Signal(object)

    def __init__(self, lines_high: int = 10) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._is_drawn = False
        self.title = ElidedLabel("heading")
        self.figure = label(kind="heading")
        self.caption = label(kind="muted", wrap=True)
        self.plot = pyqtgraph.PlotWidget(background=None, enableMenu=False)
        self.plot.setStyleSheet("background: transparent")
        self.plot.setFixedHeight(self.fontMetrics().height() * lines_high)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.viewport().installEventFilter(self)
        self.plot.scene().contextMenu[0].setText("")
        self.plot.scene().sigMouseClicked.connect(self._click)
        self.plot.scene().sigMouseMoved.connect(self._hover)
        self.more = icon_button("export", tr("Export"))
        menu = QMenu(self.more)
        self.more.setMenu(menu)
        menu.addAction(tr("Copy Image")).triggered.connect(self.copy_image)
        menu.addAction(tr("Save as PNG…")).triggered.connect(self.save_image)
        self.heading = filled_row(self.title, self.figure, self.more)
        layout = column(self.heading, self.caption, self.plot, spacing=2)
        layout.setStretch(1, 1)
        layout.setContentsMargins(16, 10, 12, 10)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)

    def draw(self) -> None:
        """Add the chart's items to an empty plot."""
        raise NotImplementedError

    def hit(self, point: QPointF) -> Hit | None:
        """What lies at this point, which is in the data's units."""
        return None

    def redraw(self) -> None:
        self.plot.clear()
        for side in ("bottom", "left"):
            self.plot.getAxis(side).setPen(theme.color("border"))
            self.plot.getAxis(side).setTextPen(theme.color("muted"))
        self.draw()
        self._is_drawn = True
        self.plot.setAccessibleName(self.title.text())

    def set_ticks(self, side: str, ticks: Sequence[tuple[float, str]]) -> None:
        self.plot.getAxis(side).setTicks([list(ticks)])

    def add_text(
        self, text: str, x: float, y: float, tone: str = "text", anchor: tuple[float, float] = (0.5, 1)
    ) -> None:
        item = pyqtgraph.TextItem(text, color=theme.color(tone), anchor=anchor)
        item.setPos(x, y)
        self.plot.addItem(item, ignoreBounds=True)

    def add_line(
        self, xs: Sequence[float], ys: Sequence[float], tone: str, width: float = 1, *, dashed: bool = False
    ) -> None:
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        pen = pyqtgraph.mkPen(theme.color(tone), width=width, style=style)
        self.plot.addItem(pyqtgraph.PlotCurveItem(list(xs), list(ys), pen=pen, antialias=True))

    def add_bars(
        self, xs: Sequence[float], heights: Sequence[int], tone: str, width: float, base: int | Sequence[int] = 0
    ) -> None:
        no_outline = pyqtgraph.mkPen(None)
        self.plot.addItem(
            pyqtgraph.BarGraphItem(x=xs, y0=base, height=heights, width=width, brush=theme.color(tone), pen=no_outline)
        )

    def add_dots(
        self, xs: Sequence[float], ys: Sequence[float], tone: str, size: Any = 9, symbol: str = CIRCLE
    ) -> None:
        self.plot.addItem(
            pyqtgraph.ScatterPlotItem(
                list(xs), list(ys), size=size, symbol=symbol, brush=theme.color(tone), pen=theme.color("surface")
            )
        )

    def nearest(self, point: QPointF, xs: Sequence[float], ys: Sequence[float]) -> int | None:
        """The position of the nearest dot, if one is within reach of the pointer."""
        pixel_width, pixel_height = self.plot.getViewBox().viewPixelSize()
        pointer_x = point.x()
        pointer_y = point.y()
        distances = [
            hypot((x - pointer_x) / pixel_width, (y - pointer_y) / pixel_height) for x, y in zip(xs, ys, strict=True)
        ]
        if not distances or min(distances) > _POINTER_REACH_PIXELS:
            return None
        return distances.index(min(distances))

    def picture(self) -> QImage:
        self.more.hide()
        image = self.grab().toImage()
        self.more.show()
        return image

    def copy_image(self) -> None:
        QGuiApplication.clipboard().setImage(self.picture())

    @task
    async def save_image(self) -> None:
        path = await choose_file(self, tr("Export"), ["PNG (*.png)"], self.title.text())
        if path and not await asyncio.to_thread(self.picture().save, str(path)):
            raise StorageError(tr("Cannot write “{path}”.", path=path))

    def eventFilter(self, watched: Any, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Wheel:
            # The page scrolls, not the chart.
            event.ignore()
            return True
        return False

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.StyleChange and self._is_drawn:
            self.redraw()

    def _hit_at(self, scene_point: QPointF) -> Hit | None:
        return self.hit(self.plot.getViewBox().mapSceneToView(scene_point)) if self._is_drawn else None

    def _hover(self, scene_point: QPointF) -> None:
        hit = self._hit_at(scene_point) or Hit("")
        self.plot.setToolTip(tooltip(hit.text))
        cursor = Qt.CursorShape.ArrowCursor if hit.target is None else Qt.CursorShape.PointingHandCursor
        self.plot.viewport().setCursor(cursor)

    def _click(self, event: Any) -> None:
        hit = self._hit_at(event.scenePos())
        if hit and hit.target is not None:
            self.clicked.emit(hit.target)
