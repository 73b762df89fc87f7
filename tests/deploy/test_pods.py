"""Runs each Deployment's containers as processes, with the manifests' arguments and environment.

Every pod gets a loopback address of its own, so the ports stay as written. Only three things are
replaced: the address to bind, a Service's name, and the place where a Secret is mounted.
"""

import random
import urllib.request
from contextlib import ExitStack

import pytest
import trustme

from tests.deploy.manifests import of_kind, pod_of, render
from tests.support.databases import new_database
from tests.support.processes import Server, trueloom
from tests.system import turns
from tests.system.api import SERVICES, Api, serving
from trueloom.runtime.tls import TlsSettings

pytestmark = pytest.mark.tooling

KEY = "a-key-from-the-secret"


class Node:
    """What the kubelet and cluster DNS would do."""

    def __init__(self, folder, database_url):
        subnet = f"127.{random.randrange(1, 255)}.{random.randrange(256)}"
        self.hosts = {f"trueloom-{name}": f"{subnet}.{n}" for n, name in enumerate(SERVICES, 1)}
        self._folder = folder
        authority = trustme.CA()
        certificate = authority.issue_cert(*self.hosts.values())
        self._secrets = {
            "trueloom-keys": {"keys": f"acme:admin:{KEY}"},
            "trueloom-database": {"url": database_url},
            "trueloom-tls": {
                "tls.crt": certificate.cert_chain_pems[0].bytes().decode(),
                "tls.key": certificate.private_key_pem.bytes().decode(),
                "ca.crt": authority.cert_pem.bytes().decode(),
            },
        }

    def start(self, name, pod):
        for container in pod.get("initContainers", ()):
            result = trueloom(*container["args"], **self._environment(name, pod, container))
            assert result.returncode == 0, result.stderr
        (container,) = pod["containers"]
        # The fixture would pick free ports. These pods use the defaults, as an empty setting says.
        defaults = {"port": "", "metrics_port": ""}
        return Server(*container["args"], **defaults, **self._environment(name, pod, container))

    def mounted(self, secret):
        folder = self._folder / secret
        if not folder.exists():
            folder.mkdir()
            for key, value in self._secrets[secret].items():
                (folder / key).write_text(value)
        return folder

    def _environment(self, name, pod, container):
        secrets = {v["name"]: v["secret"]["secretName"] for v in pod["volumes"] if "secret" in v}
        replaced = {"0.0.0.0": self.hosts[name], **self.hosts} | {
            mount["mountPath"]: str(self.mounted(secrets[mount["name"]]))
            for mount in container.get("volumeMounts", ())
            if mount["name"] in secrets
        }
        environment = {each["name"]: self._value(each, replaced) for each in container["env"]}
        assert environment.get("TRUELOOM_HOST", "127.").startswith("127.")
        # As if from the ConfigMap, so that a busy machine cannot make the gate fail open.
        return environment | {"TRUELOOM_REPORT_TIMEOUT_SECONDS": 30}

    def _value(self, variable, replaced):
        if reference := variable.get("valueFrom", {}).get("secretKeyRef"):
            return self._secrets[reference["name"]][reference["key"]]
        value = variable["value"]
        return next((value.replace(a, b, 1) for a, b in replaced.items() if a in value), value)


@pytest.mark.parametrize("folder", [".", "overlays/mtls"])
def test_four_pods_migrate_pass_their_probes_and_run_a_turn(cluster, tmp_path, folder):
    objects, node = render(folder), Node(tmp_path, new_database(cluster))
    pods = {name: pod_of(each) for name, each in of_kind(objects, "Deployment").items()}
    ports = {
        name: {port["name"]: f"{node.hosts[name]}:{port['port']}" for port in each["spec"]["ports"]}
        for name, each in of_kind(objects, "Service").items()
    }
    files = node.mounted("trueloom-tls")
    tls = TlsSettings(
        tls_cert_file=files / "tls.crt",
        tls_key_file=files / "tls.key",
        tls_ca_file=files / "ca.crt",
    )
    with ExitStack() as stack:
        # The gate comes last, so that its first report does not find retry still starting.
        order = sorted(pods, key=lambda name: name == "trueloom-gate")
        servers = [stack.enter_context(node.start(name, pods[name])) for name in order]

        for name, pod in pods.items():
            for kind in ("startupProbe", "livenessProbe", "readinessProbe"):
                probe = pod["containers"][0][kind]["grpc"]
                assert serving(f"{node.hosts[name]}:{probe['port']}", probe.get("service", ""))
            with urllib.request.urlopen(f"http://{ports[name]['metrics']}/metrics") as response:
                assert b"grpc_server_started_total" in response.read()

        addresses = {name: ports[f"trueloom-{name}"]["grpc"] for name in SERVICES}
        key = [("authorization", f"Bearer {KEY}")]
        with Api.at(addresses, key, tls if "mtls" in folder else None) as api:
            turns.run_across_all_four(api, "chat")

        for server in servers:
            server.process.terminate()
        assert [server.process.wait(60) for server in servers] == [0] * 4
