"""Bytes to text."""

import codecs
import re
from typing import NamedTuple

import chardet

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.text.normalization import one_line

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp949", "cp1252")
# Detecting these too would misread a file whose only Korean is a word or two.
OTHER_ENCODINGS = ("cp932", "gb18030", "big5", "cp1251", "cp1250")
_SAMPLE_BYTES = 200_000
_NON_ASCII = re.compile("[^\x00-\x7f]")


class Decoded(NamedTuple):
    text: str
    encoding: str
    non_ascii_line: str | None


def decode(data: bytes, encoding: str | None = None) -> Decoded:
    """Decode strictly: no character is ever replaced."""
    encoding = encoding or _detect(data)
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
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


def _detect(data: bytes) -> str:
    # ASCII lines say nothing about the encoding, and drown the one Korean row in an English file.
    sample = b"".join(line for line in data.splitlines(keepends=True) if not line.isascii() or b"\0" in line)
    found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=ENCODINGS, compat_names=False)
    if found["encoding"] is None:
        raise InvalidInput(tr("This is not a text file, or it holds NUL bytes."))
    return found["encoding"]


def _first_non_ascii_line(text: str) -> str | None:
    if text.isascii() or not (match := _NON_ASCII.search(text)):
        return None
    start = max(text.rfind("\n", 0, match.start()) + 1, match.start() - 40)
    return one_line(text[start : start + 120].splitlines()[0], 100)
