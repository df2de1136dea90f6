import pytest

from evaldesk.domain.errors import StorageError
from evaldesk.secrets.vault import Vault


@pytest.mark.parametrize("length", [640, 1280, 5000])
def test_a_long_secret_is_kept_whole_in_place_of_a_longer_one(system_keyring, length):
    Vault(use_keyring=True).put("name", "x" * 6000, keep=True)
    Vault(use_keyring=True).put("name", "y" * length, keep=True)
    assert Vault().get("name") == "y" * length


def test_a_locked_keyring_says_so(system_keyring):
    system_keyring.is_locked = True
    with pytest.raises(StorageError, match="keyring is locked"):
        Vault().get("name")


def test_a_secret_that_is_not_to_be_kept_stays_in_memory(system_keyring):
    vault = Vault(use_keyring=True)
    vault.put("name", "secret", keep=False)
    assert vault.get("name") == "secret"
    assert system_keyring.entries == {}
