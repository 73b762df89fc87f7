import pytest

from trueloom.runtime.errors import KeyRefused, StartupError
from trueloom.runtime.keys import Keyring, Principal

OLD, NEW = "old-0123456789abcdef", "new-0123456789abcdef"


def test_without_keys_everyone_is_the_default_tenant():
    assert Keyring().identify("") == Principal("default", admin=True)


@pytest.mark.parametrize("header", ["", OLD, f"Basic {OLD}", f"Bearer {NEW}", "Bearer "])
def test_only_a_known_bearer_key_is_accepted(header):
    with pytest.raises(KeyRefused):
        Keyring(f"acme:admin:{OLD}").identify(header)


async def test_keys_rotate_through_the_file(tmp_path):
    file = tmp_path / "keys"
    file.write_text(f"\ufeff# Acme\r\nacme:backend:{OLD}\r\n\r\nacme:admin:{NEW}\r\n")
    keyring = Keyring(file=file)
    assert keyring.identify(f"Bearer {OLD}") == Principal("acme", admin=False)

    file.write_text(f"acme:admin:{NEW}")
    await keyring.reload()
    assert keyring.identify(f"bearer {NEW}") == Principal("acme", admin=True)
    with pytest.raises(KeyRefused):
        keyring.identify(f"Bearer {OLD}")


@pytest.mark.parametrize("broken", ["", "acme:owner:short"])
async def test_a_broken_file_neither_locks_callers_out_nor_lets_everyone_in(tmp_path, broken):
    file = tmp_path / "keys"
    file.write_text(f"acme:backend:{OLD}")
    keyring = Keyring(file=file)
    file.write_text(broken)
    await keyring.reload()
    assert keyring.identify(f"Bearer {OLD}").tenant == "acme"
    with pytest.raises(KeyRefused):
        keyring.identify("")


@pytest.mark.parametrize("entry", [f"acme:{NEW}", "acme:admin:short", f"other:admin:{OLD}"])
def test_a_bad_entry_is_named_by_number_and_never_quoted(entry):
    with pytest.raises(StartupError, match="Entry 2 of TRUELOOM_KEYS") as caught:
        Keyring(f"acme:admin:{OLD}, {entry}")
    assert "0123" not in str(caught.value)
