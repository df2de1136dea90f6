"""Two short texts as one, with what was removed and added marked."""

from evaldesk.analysis.text_diff import aligned
from evaldesk.ui.widgets.reading_pane import Parts


def merged_diff(old: str, new: str) -> Parts:
    return [
        part
        for before, after in aligned(old, new)
        for part in ([(before, "")] if before == after else [(before, "removed"), (after, "good")])
        if part[0]
    ]
