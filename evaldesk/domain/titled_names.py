"""Names that travel with their titles, for code that cannot look a metric up."""

from typing import NamedTuple


class TitledName(NamedTuple):
    """What a spec calls a metric or a model role."""

    name: str
    title: str | None = None
    """An untranslated message id. None for a name that the user chose, which must not be translated."""
