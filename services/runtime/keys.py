"""Bearer keys, and the tenant and role that each one stands for."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

import structlog
from prometheus_client import Gauge

from trueloom.runtime.errors import KeyRefused, StartupError

log = structlog.get_logger()

_STALE = Gauge(
    "trueloom_keys_stale", "1 while the keys file is broken and older keys are in force."
)
_ENTRY = re.compile(r"(?P<tenant>[\w.-]{1,64}):(?P<role>backend|admin):(?P<key>[!-~]{16,})")


@dataclass(frozen=True, slots=True)
class Principal:
    tenant: str
    admin: bool


_ANYONE = Principal("default", admin=True)


class Keyring:
    """With no source of keys, everyone is the default tenant's admin. With one, nobody is."""

    def __init__(self, entries: str = "", file: Path | None = None) -> None:
        self.required = bool(entries or file)
        self._entries, self._file = entries, file
        self._problem = ""
        self._use(self._read_file())

    def identify(self, authorization: str) -> Principal:
        if not self.required:
            return _ANYONE
        scheme, _, key = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise KeyRefused('send a key in the metadata, as "authorization: Bearer KEY"')
        principal = self._principals.get(digest(key.strip()))
        if principal is None:
            raise KeyRefused("this key is not known")
        return principal

    def admin_digests(self, tenant: str) -> list[bytes]:
        admin = Principal(tenant, admin=True)
        return [known for known, principal in self._principals.items() if principal == admin]

    async def reload(self) -> None:
        """Picks up a rotated file. A broken one leaves the last good keys in force."""
        try:
            # Parsing thousands of keys would hold the event loop, so only a change is parsed.
            if (text := self._read_file()) != self._text:
                self._use(text)
                log.info("keys reloaded", keys=len(self._principals))
        except StartupError as error:
            if str(error) != self._problem:
                log.error("keys not reloaded", cause=str(error))
            self._problem = str(error)
            _STALE.set(1)
            return
        self._problem = ""
        _STALE.set(0)

    def _use(self, text: str) -> None:
        principals: dict[bytes, Principal] = {}
        _read_entries(self._entries, "TRUELOOM_KEYS", principals)
        _read_entries(text, str(self._file), principals)
        if self.required and not principals:
            raise StartupError(f"{self._file or 'TRUELOOM_KEYS'} holds no keys.")
        self._text, self._principals = text, principals
        self.several_tenants = len({principal.tenant for principal in principals.values()}) > 1

    def _read_file(self) -> str:
        try:
            return self._file.read_text("utf-8-sig", errors="replace") if self._file else ""
        except OSError as error:
            raise StartupError(f"Cannot read {self._file}: {error.strerror}.") from None


def _read_entries(text: str, source: str, into: dict[bytes, Principal]) -> None:
    lines = [line for line in text.splitlines() if not line.lstrip().startswith("#")]
    for number, entry in enumerate(" ".join(lines).replace(",", " ").split(), 1):
        parts = _ENTRY.fullmatch(entry)
        if not parts:
            raise StartupError(
                f"Entry {number} of {source} is not TENANT:ROLE:KEY, where ROLE is backend or "
                "admin and KEY has at least 16 characters."
            )
        principal = Principal(parts["tenant"], admin=parts["role"] == "admin")
        if into.setdefault(digest(parts["key"]), principal) != principal:
            raise StartupError(f"Entry {number} of {source} reuses another tenant's or role's key.")


def digest(key: str) -> bytes:
    # Looking up a digest takes a time that says nothing of how close a guess was.
    return hashlib.sha256(key.encode()).digest()
