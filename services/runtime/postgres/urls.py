"""Reads a libpq URL. asyncpg knows some of its options, and sends the rest to the server.

An option that protects the connection is honoured, replaced with a warning, or refused by name.
"""

import functools
import os
import socket
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode

import certifi
import structlog

from trueloom.runtime.errors import StartupError

log = structlog.get_logger()

_FROM_ENVIRONMENT = {
    "channel_binding": "PGCHANNELBINDING",
    "connect_timeout": "PGCONNECT_TIMEOUT",
    "gssencmode": "PGGSSENCMODE",
    "require_auth": "PGREQUIREAUTH",
    "requirepeer": "PGREQUIREPEER",
    "sslcertmode": "PGSSLCERTMODE",
    "sslcrldir": "PGSSLCRLDIR",
    "sslmode": "PGSSLMODE",
    "sslrootcert": "PGSSLROOTCERT",
}
# Options that the driver lacks, each with the values that demand nothing of it.
_HARMLESS = {
    "gssdelegation": ("0",),
    "gssencmode": ("disable", "prefer"),
    "hostaddr": (),
    "load_balance_hosts": ("disable",),
    "require_auth": (),
    "requirepeer": (),
    "requiressl": ("0",),
    "sslcertmode": ("allow",),
    "sslcompression": ("0", "1"),
    "sslcrldir": (),
    "sslsni": ("1",),
}
_TCP_OPTIONS = {
    "keepalives_idle": "TCP_KEEPIDLE",
    "keepalives_interval": "TCP_KEEPINTVL",
    "keepalives_count": "TCP_KEEPCNT",
    "tcp_user_timeout": "TCP_USER_TIMEOUT",
}
_SSL_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")


@dataclass(frozen=True, slots=True, repr=False)
class DatabaseUrl:
    dsn: str
    """The URL with only what asyncpg or the server understands."""
    connect_seconds: int
    socket_options: tuple[tuple[int, int, int], ...]
    """Arguments for `setsockopt` on a TCP connection."""


@functools.cache
def read_url(url: str) -> DatabaseUrl:
    address, _, query = url.strip().partition("?")
    options = {o: os.environ[name] for o, name in _FROM_ENVIRONMENT.items() if os.environ.get(name)}
    options.update(parse_qsl(query, strict_parsing=True))
    options.setdefault("application_name", options.pop("fallback_application_name", "trueloom"))
    _drop_harmless(options)
    _settle_tls(options)
    connect_seconds = _take_number(options, "connect_timeout")
    keepalive = _take_number(options, "keepalives", default=1)
    socket_options = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, keepalive)]
    for option, constant in _TCP_OPTIONS.items():
        # As in libpq, zero keeps the system's value, and a system that lacks one ignores it.
        if (value := _take_number(options, option)) and hasattr(socket, constant):
            socket_options.append((socket.IPPROTO_TCP, getattr(socket, constant), value))
    return DatabaseUrl(f"{address}?{urlencode(options)}", connect_seconds, tuple(socket_options))


def _drop_harmless(options: dict[str, str]) -> None:
    for option in options.keys() & _HARMLESS.keys():
        if (value := options.pop(option)) not in _HARMLESS[option]:
            raise _refused(f"{option}={value} is not supported by the database driver")


def _settle_tls(options: dict[str, str]) -> None:
    if options.get("ssl") == "true":  # JDBC's spelling, which libpq takes too.
        del options["ssl"]
        options.setdefault("sslmode", "require")
    _check_choice(options, "sslmode", _SSL_MODES)
    _check_choice(options, "channel_binding", ("disable", "prefer", "require"))
    if options.pop("channel_binding", "") == "require":
        _verify_in_place_of_binding(options)
    if options.get("sslrootcert") == "system":
        # Anyone can get a public certificate for some name, so the name has to be checked.
        if options.setdefault("sslmode", "verify-full") != "verify-full":
            raise _refused("sslrootcert=system needs sslmode=verify-full")
        # A Python with its own OpenSSL, as uv installs, may not know of the system's file.
        options["sslrootcert"] = ssl.get_default_verify_paths().cafile or certifi.where()


def _verify_in_place_of_binding(options: dict[str, str]) -> None:
    """Both stop a man in the middle, and asyncpg has no channel binding."""
    if options.get("sslmode") == "disable":
        raise _refused("channel_binding=require needs TLS, which sslmode=disable turns off")
    options["sslmode"] = "verify-full"
    log.warning(
        "the database driver has no channel binding, so sslmode=verify-full takes its place",
        sslrootcert=options.setdefault("sslrootcert", "system"),
    )


def _check_choice(options: Mapping[str, str], option: str, choices: tuple[str, ...]) -> None:
    if options.get(option, choices[0]) not in choices:
        raise _refused(f"{option} must be one of {', '.join(choices)}")


def _take_number(options: dict[str, str], option: str, default: int = 0) -> int:
    try:
        return max(0, int(options.pop(option, default)))
    except ValueError:
        raise _refused(f"{option} must be a whole number") from None


def _refused(cause: str) -> StartupError:
    return StartupError(f"TRUELOOM_DATABASE_URL: {cause}.")
