"""Where secrets are kept: the OS keyring, or this process's memory where there is none."""

from collections.abc import Mapping
from contextlib import suppress

_SERVICE = "Evaldesk"


class Vault:
    """A key names the origin that the secret was entered for, so it is found for no other host."""

    def __init__(self, held: Mapping[str, str] | None = None, *, use_keyring: bool = False) -> None:
        self._held = dict(held or {})
        self._use_keyring = use_keyring

    @property
    def held(self) -> dict[str, str]:
        return dict(self._held)

    def put(self, key: str, secret: str, *, keep: bool) -> None:
        self._held[key] = secret
        if keep and self._use_keyring:
            import keyring

            with suppress(keyring.errors.KeyringError):
                keyring.set_password(_SERVICE, key, secret)

    def get(self, key: str) -> str | None:
        if key not in self._held:
            import keyring

            with suppress(keyring.errors.KeyringError):
                if (secret := keyring.get_password(_SERVICE, key)) is not None:
                    self._held[key] = secret
        return self._held.get(key)


def has_keyring() -> bool:
    import keyring

    return keyring.get_keyring().priority >= 1
