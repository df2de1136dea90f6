"""Case fields as an app reports them, in a reply or a posted result."""

from typing import Any

from evaldesk.domain.case_fields import CONTEXT_FIELDS
from evaldesk.domain.cases import checked_field, field_label
from evaldesk.domain.cells import check_depth, from_cell, map_text, passage_text
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.text.normalization import storable


def app_field(key: str, value: Any) -> Any:
    """Convert a value that an app reported to the form that a case holds, or raise `InvalidInput`."""
    check_depth(value)
    value = map_text(value, storable)
    if key in CONTEXT_FIELDS:
        value = _passages(key, value)
    return checked_field(key, from_cell(key, value))


def _passages(key: str, value: Any) -> list[str]:
    if not isinstance(value, list | str | None):
        raise InvalidInput(tr("{field} must be a list of passages.", field=field_label(key)))
    items = value if isinstance(value, list) else [value]
    return [passage for passage in map(passage_text, items) if passage.strip()]
