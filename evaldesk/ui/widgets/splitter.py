"""Two panes with a divider."""

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QSplitter, QWidget

from evaldesk.ui.preferences import preferences


class Splitter(QSplitter):
    """A splitter that remembers, under its name, where it was dragged. Each part is a widget and its share."""

    def __init__(self, name: str, orientation: Qt.Orientation, *parts: tuple[QWidget, int]) -> None:
        super().__init__(
            orientation, childrenCollapsible=False, handleWidth=16 if orientation is Qt.Orientation.Horizontal else 12
        )
        self._key = f"splitters/{name}"
        for position, (part, share) in enumerate(parts):
            self.addWidget(part)
            self.setStretchFactor(position, share)
        # Qt scales these to the real size. They are large so that none is below its pane's minimum.
        self.setSizes([share * 1000 for _, share in parts])
        if isinstance(state := preferences().value(self._key), QByteArray):
            self.restoreState(state)
        self.splitterMoved.connect(self._remember)

    def _remember(self) -> None:
        preferences().setValue(self._key, self.saveState())
