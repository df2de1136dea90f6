"""Two short texts as one, with what was removed and added marked."""

from evaldesk.analysis.text_diff import aligned
from evaldesk.ui.widgets.reading_pane import REMOVED, Parts


def merged_diff(old: str, new: str) -> Parts:
    parts = []
    for before, after in aligned(old, new):
        if before == after:
            parts.append((before, ""))
        else:
            parts += [(before, REMOVED), (after, "good")]
    return [(text, tone) for text, tone in parts if text]
