"""TLS and mutual TLS, for serving and for calling."""

import ssl
from pathlib import Path

import grpc

from trueloom.runtime.errors import StartupError
from trueloom.runtime.settings import Settings


class TlsSettings(Settings):
    tls_cert_file: Path | None = None
    """This process's PEM certificate chain. A server then speaks TLS; a caller presents it."""
    tls_key_file: Path | None = None
    """The PEM key of that certificate."""
    tls_client_ca_file: Path | None = None
    """A server then accepts only callers with a certificate from these authorities (mTLS)."""
    tls_ca_file: Path | None = None
    """A caller, the gate included, then uses TLS and trusts these authorities."""

    def server_credentials(self) -> grpc.ServerCredentials | None:
        if not (self.tls_cert_file or self.tls_key_file or self.tls_client_ca_file):
            return None

        def current() -> grpc.ServerCertificateConfiguration:
            return grpc.ssl_server_certificate_configuration(
                [self._identity()], _read(self.tls_client_ca_file)
            )

        def renewed() -> grpc.ServerCertificateConfiguration | None:
            # Asked at each handshake. Halfway through a renewal, the last good pair stays.
            try:
                return current()
            except StartupError:
                return None

        return grpc.dynamic_ssl_server_credentials(
            current(),
            renewed,  # type: ignore[arg-type]
            require_client_authentication=self.tls_client_ca_file is not None,
        )

    def server_context(self) -> ssl.SSLContext | None:
        """The same for an HTTP server."""
        if not (self.tls_cert_file or self.tls_key_file or self.tls_client_ca_file):
            return None
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.load_into(context)
        if authorities := _read(self.tls_client_ca_file):
            context.load_verify_locations(cadata=authorities.decode("ascii", "ignore"))
        if self.tls_client_ca_file:
            context.verify_mode = ssl.CERT_REQUIRED
        return context

    def load_into(self, context: ssl.SSLContext) -> None:
        self._identity()  # A pair that does not match would leave the context with no key.
        context.load_cert_chain(str(self.tls_cert_file), self.tls_key_file)

    @property
    def calls_with_tls(self) -> bool:
        return bool(self.tls_ca_file or self.tls_cert_file)

    def caller_files(self) -> tuple[bytes | None, bytes | None, bytes | None]:
        """What a caller's authorities, key and certificate are now."""
        key, chain = self._identity() if self.tls_cert_file else (None, None)
        return _read(self.tls_ca_file), key, chain

    def _identity(self) -> tuple[bytes, bytes]:
        if not (self.tls_cert_file and self.tls_key_file):
            raise StartupError("TLS needs both TRUELOOM_TLS_CERT_FILE and TRUELOOM_TLS_KEY_FILE.")
        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.tls_cert_file, self.tls_key_file, password="")
            return self.tls_key_file.read_bytes(), self.tls_cert_file.read_bytes()
        except OSError as error:
            raise StartupError(
                f"{self.tls_cert_file} and {self.tls_key_file} are not a readable PEM certificate "
                f"and its key: {error.strerror}."
            ) from None


def _read(path: Path | None) -> bytes | None:
    try:
        return path.read_bytes() if path else None
    except OSError as error:
        raise StartupError(f"Cannot read {path}: {error.strerror}.") from None
