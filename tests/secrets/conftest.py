import keyring
import pytest
from keyring.backend import KeyringBackend


class WindowsLikeKeyring(KeyringBackend):
    priority = 1

    def __init__(self):
        self.entries, self.is_locked = {}, False

    def get_password(self, service, name):
        if self.is_locked:
            raise keyring.errors.KeyringLocked
        return self.entries.get(name)

    def set_password(self, service, name, secret):
        assert len(secret.encode("utf-16-le")) <= 2560
        self.entries[name] = secret

    def delete_password(self, service, name):
        del self.entries[name]


@pytest.fixture
def system_keyring():
    before = keyring.get_keyring()
    backend = WindowsLikeKeyring()
    keyring.set_keyring(backend)
    yield backend
    keyring.set_keyring(before)
