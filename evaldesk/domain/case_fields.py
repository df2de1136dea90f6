"""The fields of a case, in one table. Storage, files, search, pairing, purging and the editor all follow it.

To add a field, give it a row here, an attribute at the same position of `cases.Content`, its headers in
`formats/mapping.py`, and a migration that adds its column to `revisions`.
"""

from enum import Enum, auto
from typing import NamedTuple

from evaldesk.domain.i18n import later

MAX_QUESTION_LENGTH = 50_000
MAX_REFERENCE_LENGTH = 100_000
MAX_FIELD_LENGTH = 5_000_000


class Shape(Enum):
    """The kind of value that a field holds, which decides how it is checked, stored, read from a cell and edited."""

    TEXT = auto()
    LINES = auto()
    """A list of short texts. A plain cell holds one on each line."""
    PASSAGES = auto()
    """A list of long texts. A plain cell is one passage."""
    TOOL_CALLS = auto()
    """A list of JSON objects, each with a name."""
    TAGS = auto()
    """A list of distinct texts. A plain cell separates them with commas."""
    OBJECT = auto()
    """A JSON object."""


class CaseField(NamedTuple):
    """One row of `CASE_FIELDS`."""

    key: str
    label: str
    shape: Shape = Shape.TEXT
    limit: int = MAX_FIELD_LENGTH
    """The most characters that it may have. A list or an object is measured as JSON."""
    defines_case: bool = False
    """Whether editing it stops the case from being compared with its earlier runs."""
    is_searched: bool = True
    is_shown: bool = True


CASE_FIELDS = {
    field.key: field
    for field in (
        CaseField("input", later("Question"), limit=MAX_QUESTION_LENGTH, defines_case=True),
        CaseField("expected_output", later("Reference answer"), limit=MAX_REFERENCE_LENGTH, defines_case=True),
        CaseField("accepted_outputs", later("Other right answers"), Shape.LINES, defines_case=True),
        CaseField("actual_output", later("Stored output")),
        CaseField("context", later("Context"), Shape.PASSAGES, defines_case=True),
        CaseField("retrieval_context", later("Retrieval context"), Shape.PASSAGES),
        CaseField("tools_called", later("Tools called"), Shape.TOOL_CALLS, is_searched=False),
        CaseField("expected_tools", later("Expected tools"), Shape.TOOL_CALLS, defines_case=True, is_searched=False),
        CaseField("name", later("Name")),
        CaseField("comments", later("Comments")),
        CaseField("tags", later("Tags"), Shape.TAGS),
        CaseField("metadata", later("Metadata"), Shape.OBJECT, is_searched=False),
        CaseField("reference_form", later("Form of the reference"), is_searched=False, is_shown=False),
    )
}
LIST_FORM = "list"
"""The `reference_form` of a case whose reference and other right answers came as one list."""


def _keys_shaped(*shapes: Shape) -> tuple[str, ...]:
    return tuple(key for key, field in CASE_FIELDS.items() if field.shape in shapes)


FIELD_LABELS = {key: field.label for key, field in CASE_FIELDS.items() if field.is_shown}
"""The fields that a user sees and chooses from."""
CONTEXT_FIELDS = _keys_shaped(Shape.PASSAGES)
LINE_FIELDS = _keys_shaped(Shape.LINES)
TOOL_FIELDS = _keys_shaped(Shape.TOOL_CALLS)
TAG_FIELDS = _keys_shaped(Shape.TAGS)
STRUCTURED_FIELDS = frozenset(CASE_FIELDS) - frozenset(_keys_shaped(Shape.TEXT))
"""The fields that hold a list or an object, and are stored as JSON."""
