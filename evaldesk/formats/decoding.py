"""Turns a file's bytes into text, in a chosen or a detected encoding."""

import codecs
import re
from typing import NamedTuple

import chardet

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.text.normalization import one_line

DETECTED_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp949", "cp1252")
"""The encodings that are detected."""
OTHER_ENCODINGS = ("cp932", "gb18030", "big5", "cp1251", "cp1250")
"""These can only be chosen. Detecting them too would misread a file whose only Korean is a word or two."""

_SAMPLE_BYTES = 200_000
_BYTE_ORDER_MARK = "\ufeff"
_NON_ASCII = re.compile("[^\x00-\x7f]")
# Of a long line, the part around its first character that is not ASCII is shown.
_EXCERPT_LEAD = 40
_EXCERPT_SPAN = 120
_EXCERPT_LIMIT = 100


class Decoded(NamedTuple):
    """A file's text, and the encoding that it was read in."""

    text: str
    encoding: str
    non_ascii_line: str | None
    """The first line that is not ASCII, by which the user can see whether the encoding is right."""


def decode(data: bytes, encoding: str | None = None) -> Decoded:
    """Decodes strictly, so that no character is ever replaced. Without `encoding`, it is detected."""
    encoding = encoding or _detect_encoding(data)
    try:
        text = data.decode(encoding).removeprefix(_BYTE_ORDER_MARK)
    except LookupError:
        raise InvalidInput(tr("“{encoding}” is not a text encoding.", encoding=encoding)) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidInput(
            tr(
                "Line {line} is not valid {encoding} text. Choose the file's encoding, or save it as UTF-8.",
                line=line,
                encoding=encoding,
            )
        ) from None
    return Decoded(text, codecs.lookup(encoding).name, _first_non_ascii_line(text))


def _detect_encoding(data: bytes) -> str:
    # ASCII lines say nothing about the encoding, and drown the one Korean row in an English file.
    # A line with NUL bytes may be UTF-16.
    sample = b"".join(line for line in data.splitlines(keepends=True) if not line.isascii() or b"\0" in line)
    found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=DETECTED_ENCODINGS, compat_names=False)
    if found["encoding"] is None:
        raise InvalidInput(tr("This is not a text file, or it holds NUL bytes."))
    return found["encoding"]


def _first_non_ascii_line(text: str) -> str | None:
    # `isascii` answers at once, where the search would read the whole text.
    match = None if text.isascii() else _NON_ASCII.search(text)
    if match is None:
        return None
    line_start = text.rfind("\n", 0, match.start()) + 1
    start = max(line_start, match.start() - _EXCERPT_LEAD)
    excerpt = text[start : start + _EXCERPT_SPAN].splitlines()[0]
    return one_line(excerpt, _EXCERPT_LIMIT)
