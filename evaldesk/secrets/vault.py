"""Where secrets are kept: the OS keyring, or this process's memory where there is none."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import batched, count

from evaldesk.domain.errors import StorageError
from evaldesk.domain.i18n import tr

_SERVICE = "Evaldesk"
# Windows keeps at most 2,560 bytes in one entry, and a character may take four.
_PART_LENGTH = 640


class Vault:
    """A key names the origin that the secret was entered for, so it is found for no other host."""

    def __init__(self, held: Mapping[str, str] | None = None, *, use_keyring: bool = False) -> None:
        self._held = dict(held or {})
        self._use_keyring = use_keyring

    @property
    def held(self) -> dict[str, str]:
        return dict(self._held)

    def put(self, key: str, secret: str, *, keep: bool) -> None:
        if keep and self._use_keyring:
            import keyring

            with _clear_errors():
                parts = ["".join(part) for part in batched(secret, _PART_LENGTH)]
                for number, part in enumerate(parts):
                    keyring.set_password(_SERVICE, _name_of_part(key, number), part)
                _delete_from(key, len(parts))
        self._held[key] = secret

    def get(self, key: str) -> str | None:
        if key not in self._held:
            with _clear_errors():
                if secret := "".join(_parts(key)):
                    self._held[key] = secret
        return self._held.get(key)

    def forget(self, key: str) -> None:
        if self._use_keyring:
            with _clear_errors():
                _delete_from(key, 0)
        self._held.pop(key, None)


def has_keyring() -> bool:
    import keyring

    return keyring.get_keyring().priority >= 1


def _name_of_part(key: str, number: int) -> str:
    return f"{key} part {number + 1}" if number else key


def _parts(key: str) -> Iterator[str]:
    import keyring

    for number in count():
        part = keyring.get_password(_SERVICE, _name_of_part(key, number)) or ""
        yield part
        if len(part) != _PART_LENGTH:
            return


def _delete_from(key: str, first_part: int) -> None:
    import keyring

    for number in count(first_part):
        if keyring.get_password(_SERVICE, name := _name_of_part(key, number)) is None:
            return
        keyring.delete_password(_SERVICE, name)


@contextmanager
def _clear_errors() -> Iterator[None]:
    """Having no keyring is no error."""
    from keyring.errors import KeyringError, KeyringLocked, NoKeyringError

    try:
        with suppress(NoKeyringError):
            yield
    except KeyringLocked:
        raise StorageError(tr("The system's keyring is locked. Unlock it, and try again.")) from None
    except KeyringError as error:
        raise StorageError(tr("The system's keyring cannot be used: {reason}", reason=error)) from None
