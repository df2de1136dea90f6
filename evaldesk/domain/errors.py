"""Refusals that a user can act on. Anything else that is raised is a bug."""

import errno
from typing import ClassVar

from evaldesk.domain.i18n import later, tr


class EvaldeskError(Exception):
    """The base of every refusal. Its message is for the user, and its `code` is for scripts."""

    code: ClassVar[str]


class InvalidInput(EvaldeskError):
    code = "VALIDATION_ERROR"


class Forbidden(EvaldeskError):
    code = "FORBIDDEN"


class NotFound(EvaldeskError):
    code = "NOT_FOUND"


class Conflict(EvaldeskError):
    code = "CONFLICT"


class StaleEdit(Conflict):
    """The edit was based on text that has since been changed elsewhere."""


class StorageError(EvaldeskError):
    """The workspace or an output file cannot be read or written."""

    code = "STORAGE_ERROR"


class Cancelled(EvaldeskError):
    code = "CANCELLED"


class Disconnected(StorageError):
    """A team workspace's server cannot be reached at present."""


class Damaged(StorageError):
    """A workspace file cannot be read as one."""


class LoginRefused(Forbidden):
    """A team workspace's server did not accept the login."""


_SYSTEM_REASONS = {
    errno.EACCES: later("permission is denied, or another program has it open"),
    errno.EROFS: later("the disk is read-only"),
    errno.ENOENT: later("it does not exist, or its folder does not"),
    errno.ENOSPC: later("the disk is full"),
    errno.EADDRINUSE: later("another program uses the port"),
    errno.EADDRNOTAVAIL: later("that is no address of this computer"),
}


def system_reason(error: OSError) -> str:
    """Say why a system call failed, as the end of a sentence. Common reasons are translated; the rest stay English."""
    # The ssl module and name lookups number their errors in their own ways.
    has_system_number = type(error).__module__ == "builtins"
    if has_system_number and error.errno in _SYSTEM_REASONS:
        return tr(_SYSTEM_REASONS[error.errno])
    return error.strerror or str(error)
