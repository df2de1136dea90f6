"""A reply's bytes as text, within the limit on its size."""

import zlib
from functools import lru_cache
from typing import Literal

import httpx

from evaldesk.clients.http.failures import CallFailed, FailureScope
from evaldesk.domain.i18n import tr
from evaldesk.domain.text.normalization import one_line

_MAX_REPLY_MEGABYTES = 16
MAX_REPLY_BYTES = _MAX_REPLY_MEGABYTES * 1024 * 1024
ACCEPTED_ENCODINGS = "gzip"
# Adding 32 makes zlib accept a gzip header as well as its own.
_GZIP_OR_ZLIB_HEADER = zlib.MAX_WBITS | 32


def require_size_within_limit(body: bytes | bytearray) -> None:
    if len(body) > MAX_REPLY_BYTES:
        raise CallFailed(tr("The reply is larger than {limit} MB.", limit=_MAX_REPLY_MEGABYTES))


def decompressed(body: bytes, content_encoding: str) -> bytes:
    """Undo each layer of compression, within the size limit. httpx would unpack a layer whole, however large."""
    for coding in reversed(content_encoding.lower().replace(",", " ").split()):
        if coding in ("gzip", "x-gzip", "deflate"):
            body = _inflated(body)
        elif coding in ("br", "zstd", "compress"):
            message = tr("The reply is compressed as “{coding}”, which was not asked for.", coding=coding)
            raise CallFailed(message, FailureScope.LIKELY_ALL)
    return body


def text_of(body: bytes, content_type: str, errors: Literal["strict", "replace"]) -> str:
    """Decode a body. `errors` says whether invalid text raises `CallFailed`, or gets replacement characters."""
    labelled = _charset_of(content_type)
    # UTF-8 comes first: many servers label it with an old default, and hardly any other text is valid UTF-8.
    is_wide = labelled.lower().startswith(("utf-16", "utf-32"))
    encodings = (labelled,) if is_wide else ("utf-8", labelled)
    for encoding in encodings:
        try:
            return body.decode(encoding).removeprefix("\ufeff")
        except UnicodeError, LookupError:
            continue
    if errors == "strict":
        raise CallFailed(tr("The reply is not valid {encoding} text.", encoding=one_line(labelled, 40)))
    return body.decode("utf-8", errors)


def _inflated(body: bytes) -> bytes:
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB_HEADER)
    try:
        inflated = inflater.decompress(body, MAX_REPLY_BYTES + 1)
    except zlib.error:
        inflated = b""
    require_size_within_limit(inflated)
    if not inflater.eof:
        raise CallFailed(tr("The reply is compressed, and damaged or incomplete."))
    return inflated


@lru_cache(maxsize=32)
def _charset_of(content_type: str) -> str:
    return httpx.Response(200, headers={b"content-type": content_type.encode()}).charset_encoding or "utf-8"
