"""Where secrets are kept: the OS keyring, or this process's memory where there is none."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import batched, count

from evaldesk.domain.errors import StorageError
from evaldesk.domain.i18n import tr

_SERVICE = "Evaldesk"
# Windows keeps at most 2,560 bytes in one entry, and a character may take four. A longer secret is split.
_PART_LENGTH = 640


class Vault:
    """Holds secrets in memory, and with `use_keyring` saves them in the OS keyring too. It always reads from both.

    A key names the origin that the secret was entered for, so it is found for no other host.
    """

    def __init__(self, held: Mapping[str, str] | None = None, *, use_keyring: bool = False) -> None:
        self._held = dict(held or {})
        self._use_keyring = use_keyring

    @property
    def held(self) -> dict[str, str]:
        """A copy of the secrets in memory, from which to make another vault."""
        return dict(self._held)

    def put(self, key: str, secret: str, *, keep: bool) -> None:
        """Hold a secret. With `keep`, it is also saved in the keyring, if this vault uses one."""
        if keep and self._use_keyring:
            with _keyring_errors_explained():
                _write_parts(key, secret)
        self._held[key] = secret

    def get(self, key: str) -> str | None:
        if key not in self._held:
            with _keyring_errors_explained():
                if secret := "".join(_read_parts(key)):
                    self._held[key] = secret
        return self._held.get(key)

    def forget(self, key: str) -> None:
        if self._use_keyring:
            with _keyring_errors_explained():
                _delete_parts(key, first_part=0)
        self._held.pop(key, None)


def has_keyring() -> bool:
    import keyring

    # The keyring package recommends only the backends with a priority of 1 or more.
    return keyring.get_keyring().priority >= 1


def _name_of_part(key: str, number: int) -> str:
    return f"{key} part {number + 1}" if number else key


def _write_parts(key: str, secret: str) -> None:
    import keyring

    parts = ["".join(characters) for characters in batched(secret, _PART_LENGTH)]
    for number, part in enumerate(parts):
        keyring.set_password(_SERVICE, _name_of_part(key, number), part)
    # An earlier secret under this key may have been longer.
    _delete_parts(key, first_part=len(parts))


def _read_parts(key: str) -> Iterator[str]:
    import keyring

    for number in count():
        part = keyring.get_password(_SERVICE, _name_of_part(key, number)) or ""
        yield part
        if len(part) != _PART_LENGTH:
            return


def _delete_parts(key: str, first_part: int) -> None:
    import keyring

    for number in count(first_part):
        name = _name_of_part(key, number)
        if keyring.get_password(_SERVICE, name) is None:
            return
        keyring.delete_password(_SERVICE, name)


@contextmanager
def _keyring_errors_explained() -> Iterator[None]:
    """Turn the keyring's errors into `StorageError`. Having no keyring at all is no error."""
    from keyring.errors import KeyringError, KeyringLocked, NoKeyringError

    try:
        with suppress(NoKeyringError):
            yield
    except KeyringLocked:
        raise StorageError(tr("The system's keyring is locked. Unlock it, and try again.")) from None
    except KeyringError as error:
        raise StorageError(tr("The system's keyring cannot be used: {reason}", reason=error)) from None
