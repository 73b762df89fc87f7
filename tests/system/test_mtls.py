"""Mutual TLS between two real processes, the gate and retry."""

import uuid

import pytest
import trustme

from tests.support.databases import new_database
from tests.support.processes import Server, wait_until
from tests.system import turns
from tests.system.api import Api
from trueloom.runtime.tls import TlsSettings
from trueloom.type.v1.ticket_pb2 import RETRY_REASON_SCHEDULED, RETRY_REASON_UNAVAILABLE

OURS, THEIRS = trustme.CA(), trustme.CA()


def identity(folder, issuer, trusts):
    """The settings of a process with a certificate from `issuer`."""
    certificate = issuer.issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(folder / "tls.crt")
    certificate.private_key_pem.write_to_path(folder / "tls.key")
    (folder / "ca.crt").write_bytes(b"".join(ca.cert_pem.bytes() for ca in trusts))
    return {
        "tls_cert_file": folder / "tls.crt",
        "tls_key_file": folder / "tls.key",
        "tls_ca_file": folder / "ca.crt",
        "tls_client_ca_file": folder / "ca.crt",
    }


@pytest.fixture(scope="module")
def retry(cluster, tmp_path_factory):
    tls = identity(tmp_path_factory.mktemp("retry"), OURS, [OURS])
    with Server("serve", "retry", database_url=new_database(cluster, "retry"), **tls) as server:
        yield server


@pytest.mark.parametrize(
    ("issuer", "trusts", "reason"),
    [
        pytest.param(OURS, [OURS], RETRY_REASON_SCHEDULED, id="each trusts the other"),
        pytest.param(THEIRS, [OURS, THEIRS], RETRY_REASON_UNAVAILABLE, id="retry distrusts gate"),
    ],
)
def test_only_a_gate_with_a_trusted_certificate_reaches_retry(
    retry, tmp_path, issuer, trusts, reason
):
    tls = identity(tmp_path, issuer, trusts)
    settings = {"retry_address": retry.address, "report_timeout_seconds": 5}
    with (
        Server("serve", "gate", **settings, **tls) as gate,
        Api.at(gate.address, tls=TlsSettings(**tls)) as api,
    ):
        _, verdict = turns.gated(api, turns.surrender(turns.context(tmp_path.name)))
        gate.kill()  # A refused gate would otherwise go on trying for one more deadline.
    assert verdict.retry.reason == reason


def test_the_gate_presents_a_renewed_certificate_without_a_restart(retry, tmp_path):
    # To retry, a stranger's certificate is as bad as one that has expired.
    tls = identity(tmp_path, THEIRS, [OURS, THEIRS])
    settings = {"retry_address": retry.address, "report_timeout_seconds": 5}
    with (
        Server("serve", "gate", **settings, **tls) as gate,
        Api.at(gate.address, tls=TlsSettings(**tls)) as api,
    ):

        def reason():
            return turns.gated(api, turns.surrender(turns.context(uuid.uuid4().hex)))[
                1
            ].retry.reason

        assert reason() == RETRY_REASON_UNAVAILABLE
        identity(tmp_path, OURS, [OURS, THEIRS])
        wait_until(lambda: reason() == RETRY_REASON_SCHEDULED, "the new certificate", seconds=30)
        gate.kill()
