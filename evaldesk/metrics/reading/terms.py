"""A word of a text, as the rules see it."""

from dataclasses import dataclass
from enum import Enum, auto

from evaldesk.metrics.reading.quantities import Quantity


class Role(Enum):
    """What a term does in its sentence."""

    WORD = auto()
    """A word that carries meaning."""
    QUANTITY = auto()
    NEGATION = auto()
    FILLER = auto()
    """An article, a particle or the like."""
    BREAK = auto()
    """Punctuation or a conjunction that ends a clause."""


@dataclass(slots=True, eq=False)
class Term:
    """A word, a Korean morpheme, a quantity or a mark, with its place in the sentence. It equals only itself."""

    role: Role
    spelling: str
    """In lower case, without accents."""
    stem: str
    start: int
    end: int
    is_name: bool = False
    is_verb: bool = False
    """Known only for Korean."""
    compound: str = ""
    """The Korean word that it is part of, without particles and endings."""
    quantity: Quantity | None = None

    @property
    def is_key(self) -> bool:
        """Whether it carries meaning, and so counts when texts are compared."""
        return self.role is Role.WORD or self.role is Role.QUANTITY
