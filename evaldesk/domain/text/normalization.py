"""Putting text into the forms in which it is stored, compared, shown on one line and used as a name."""

import re
import unicodedata

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr

MAX_NAME_LENGTH = 200

# Databases refuse NUL, and half a surrogate pair has no UTF-8 form.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")

# Characters that look like nothing, or like a plain space, yet make two texts differ.
INVISIBLE = re.compile(
    "[\x01-\x08\x0b\x0c\x0e-\x1f\x7f\u00a0\u00ad\u115f\u1160\u2000-\u200f\u2028-\u202f"
    "\u205f-\u2064\u2066-\u2069\u3000\u3164\ufeff]"
)

# Unicode's categories for control characters and surrogates.
_CATEGORIES_NOT_IN_NAMES = ("Cc", "Cs")


def storable(text: str) -> str:
    """Put the replacement character in place of each character that a database would refuse."""
    return UNSTORABLE.sub("\ufffd", text)


def composed(text: str) -> str:
    """The form in which texts are compared: macOS often spells Hangul as separate letters."""
    return unicodedata.normalize("NFC", text)


def one_line(text: str, limit: int = 200) -> str:
    """Collapse whitespace, and cut the text to `limit` characters and an ellipsis if it is longer."""
    # The text may have millions of characters. Twice the limit leaves room for whitespace that collapses.
    read_length = limit * 2
    line = " ".join(text[:read_length].split())
    if len(line) <= limit and len(text) <= read_length:
        return line
    return line[:limit] + "…"


def checked_name(name: str) -> str:
    """Return a name as it will be stored, or raise `InvalidInput`."""
    name = composed(name.strip())
    if not name:
        raise InvalidInput(tr("The name is empty."))
    if len(name) > MAX_NAME_LENGTH:
        raise InvalidInput(tr("A name can have at most {limit} characters.", limit=MAX_NAME_LENGTH))
    if any(unicodedata.category(character) in _CATEGORIES_NOT_IN_NAMES for character in name):
        raise InvalidInput(tr("A name cannot hold line breaks or control characters."))
    return name
