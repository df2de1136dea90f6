"""Writes a file so that a failure leaves the old one as it was."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from evaldesk.domain.errors import InvalidInput, StorageError, system_reason
from evaldesk.domain.i18n import tr


def require_suffix(path: Path, allowed: Sequence[str]) -> str:
    if path.suffix.lower() not in allowed:
        raise InvalidInput(tr("The file's name must end in one of: {endings}.", endings=" ".join(allowed)))
    return path.suffix.lower()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft path, which takes the place of `path` when the block ends well."""
    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        draft.touch()
        yield draft
        draft.replace(path)
    except OSError as error:
        raise StorageError(tr("Cannot write “{path}”: {reason}.", path=path, reason=system_reason(error))) from None
    finally:
        with suppress(OSError):
            draft.unlink()
