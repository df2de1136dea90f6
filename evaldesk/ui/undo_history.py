"""The edits that can be undone and redone on one dataset."""

from collections import deque
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evaldesk.services.datasets.edits import Edit

_DEPTH = 200


class UndoHistory:
    """Two stacks of edits, with the latest last."""

    def __init__(self) -> None:
        self.done: deque[Edit] = deque(maxlen=_DEPTH)
        self.undone: deque[Edit] = deque(maxlen=_DEPTH)
        self.ends_in_deletion = False

    def record(self, edit: Edit) -> None:
        if edit.case_ids:
            self.done.append(edit)
            self.undone.clear()
            self.ends_in_deletion = False
