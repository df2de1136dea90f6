"""Refusals that a user can act on. Anything else that is raised is a bug."""

from typing import ClassVar


class EvaldeskError(Exception):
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


class LoginRefused(Forbidden):
    pass
