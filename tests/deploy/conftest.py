"""A real Kubernetes API server on loopback, with no nodes."""

import os
import secrets
import subprocess
from contextlib import ExitStack

import pytest
import trustme
import yaml

from scripts.programs import bin_folder
from tests.deploy.programs import daemon
from tests.support.processes import free_port, wait_until


def etcd_command(folder, url):
    peer = f"http://127.0.0.1:{free_port()}"
    return [
        bin_folder("kubernetes") / "etcd",
        f"--data-dir={folder / 'etcd'}",
        f"--listen-client-urls={url}",
        f"--advertise-client-urls={url}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
        "--unsafe-no-fsync",
    ]


def apiserver_command(folder, etcd_url, port):
    return [
        bin_folder("kubernetes") / "kube-apiserver",
        f"--etcd-servers={etcd_url}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={port}",
        f"--tls-cert-file={folder / 'tls.crt'}",
        f"--tls-private-key-file={folder / 'tls.key'}",
        f"--service-account-key-file={folder / 'tls.key'}",
        f"--service-account-signing-key-file={folder / 'tls.key'}",
        "--service-account-issuer=https://127.0.0.1",
        "--service-cluster-ip-range=10.96.0.0/24",
        f"--token-auth-file={folder / 'tokens.csv'}",
        "--authorization-mode=RBAC",
    ]


def write_credentials(folder, port):
    authority, token = trustme.CA(), secrets.token_hex()
    certificate = authority.issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(folder / "tls.crt")
    certificate.private_key_pem.write_to_path(folder / "tls.key")
    authority.cert_pem.write_to_path(folder / "ca.crt")
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "ca.crt"}
    kubeconfig = {
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "kubeconfig").write_text(yaml.safe_dump(kubeconfig))


@pytest.fixture(scope="session")
def kubernetes(tmp_path_factory):
    """An environment whose `kubectl` reaches that server and no other."""
    folder, port = tmp_path_factory.mktemp("k8s"), free_port()
    etcd_url = f"http://127.0.0.1:{free_port()}"
    write_credentials(folder, port)
    environment = {
        "HOME": str(folder),
        "KUBECONFIG": str(folder / "kubeconfig"),
        "PATH": f"{bin_folder('kubernetes')}{os.pathsep}{os.environ['PATH']}",
    }
    with ExitStack() as stack:
        stack.enter_context(daemon(folder / "etcd.log", *etcd_command(folder, etcd_url)))
        server = daemon(folder / "apiserver.log", *apiserver_command(folder, etcd_url, port))
        check_alive = stack.enter_context(server)

        def is_ready():
            check_alive()
            ask = ["kubectl", "get", "--raw=/readyz"]
            return subprocess.run(ask, env=environment, capture_output=True).returncode == 0

        wait_until(is_ready, "the API server", 120)
        yield environment
