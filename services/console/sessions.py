"""Who is signed in.

The cookie holds the admin key, sealed with a secret that is derived from that key. So any replica
can open it, a cookie that leaks does not give the key away, and removing a key ends its sessions.
"""

import base64
import hashlib
from contextlib import suppress
from dataclasses import dataclass

from cryptography.fernet import Fernet, InvalidToken

from trueloom.runtime.errors import KeyRefused
from trueloom.runtime.keys import Keyring, digest

COOKIE = "trueloom_session"
LIFETIME_SECONDS = 12 * 3600


@dataclass(frozen=True, slots=True, repr=False)
class SignedIn:
    tenant: str
    """Empty where the console asks for no key."""
    key: str


class Sessions:
    def __init__(self, keyring: Keyring, own_key: str) -> None:
        """With no keys in `keyring`, nobody signs in and every call carries `own_key`."""
        self._keyring = keyring
        self._without_keys = None if keyring.required else SignedIn("", own_key)

    def begin(self, key: str) -> str:
        """The cookie for an admin key."""
        principal = self._keyring.identify(f"Bearer {key}")
        if not principal.admin:
            raise KeyRefused("this is a backend key, and the console needs an admin key")
        return f"{principal.tenant}:{_seal(digest(key)).encrypt(key.encode()).decode()}"

    def find(self, cookie: str) -> SignedIn | None:
        if self._without_keys:
            return self._without_keys
        tenant, _, sealed = cookie.partition(":")
        for known in self._keyring.admin_digests(tenant):
            with suppress(InvalidToken):
                key = _seal(known).decrypt(sealed.encode(), LIFETIME_SECONDS)
                return SignedIn(tenant, key.decode())
        return None


def _seal(key_digest: bytes) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(b"console" + key_digest).digest()))
