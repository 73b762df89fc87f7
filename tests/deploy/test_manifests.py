"""A real API server judges the manifests, and what it cannot judge is checked here."""

import secrets
import subprocess
from contextlib import ExitStack

import pytest
import trustme
import yaml

from scripts.programs import bin_folder
from tests.deploy.manifests import OVERLAYS, of_kind, pod_of, render, selects
from tests.deploy.programs import daemon
from tests.support.processes import free_port, wait_until

pytestmark = pytest.mark.tooling

NAMES = ["trueloom-gate", "trueloom-retry", "trueloom-tailor", "trueloom-recall"]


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


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    """Runs kubectl in a restricted namespace of an API server that has no nodes."""
    folder, authority, token = tmp_path_factory.mktemp("k8s"), trustme.CA(), secrets.token_hex()
    certificate = authority.issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(folder / "tls.crt")
    certificate.private_key_pem.write_to_path(folder / "tls.key")
    authority.cert_pem.write_to_path(folder / "ca.crt")
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    (folder / "kubeconfig").touch()
    etcd_url, port = f"http://127.0.0.1:{free_port()}", free_port()
    command = [
        bin_folder("kubernetes") / "kubectl",
        f"--kubeconfig={folder / 'kubeconfig'}",
        f"--cache-dir={folder / 'cache'}",
        f"--server=https://127.0.0.1:{port}",
        f"--certificate-authority={folder / 'ca.crt'}",
        f"--token={token}",
        "--namespace=trueloom",
        "--warnings-as-errors",
    ]

    def run(*arguments, stdin=""):
        return subprocess.run([*command, *arguments], input=stdin, capture_output=True, text=True)

    with ExitStack() as stack:
        stack.enter_context(daemon(folder / "etcd.log", *etcd_command(folder, etcd_url)))
        server = daemon(folder / "apiserver.log", *apiserver_command(folder, etcd_url, port))
        check_alive = stack.enter_context(server)
        wait_until(lambda: check_alive() or run("get", "--raw=/readyz").returncode == 0, "k8s", 120)
        levels = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")]
        run("create", "namespace", "trueloom").check_returncode()
        run("label", "namespace", "trueloom", *levels).check_returncode()
        yield run


def apply(kubectl, objects):
    # The Prometheus Operator defines this kind, so a bare API server does not know it.
    known = [each for each in objects if each["kind"] != "ServiceMonitor"]
    options = ("--dry-run=server", "--validate=strict", "--filename=-")
    return kubectl("apply", *options, stdin=yaml.safe_dump_all(known))


@pytest.mark.parametrize("folder", [".", *OVERLAYS])
def test_a_restricted_namespace_accepts_it_without_a_warning(kubectl, folder):
    result = apply(kubectl, render(folder))
    assert (result.returncode, result.stderr) == (0, "")
    assert all(f"deployment.apps/{name} created" in result.stdout for name in NAMES)


def test_that_namespace_does_refuse_a_pod_that_is_less_than_restricted(kubectl):
    deployment = of_kind(render(), "Deployment")["trueloom-retry"]
    del pod_of(deployment)["initContainers"][0]["securityContext"]["capabilities"]
    result = apply(kubectl, [deployment])
    assert result.returncode != 0
    assert "would violate PodSecurity" in result.stderr


@pytest.mark.parametrize("name", NAMES)
def test_each_services_objects_point_at_its_own_pods_and_no_others(name):
    objects = render("overlays/trial-postgres")
    workloads = of_kind(objects, "Deployment") | of_kind(objects, "StatefulSet")

    def spec(kind):
        return of_kind(objects, kind)[name]["spec"]

    for selector in (
        spec("Service")["selector"],
        spec("NetworkPolicy")["podSelector"]["matchLabels"],
        spec("PodDisruptionBudget")["selector"]["matchLabels"],
    ):
        assert [n for n, w in workloads.items() if selects(selector, w["spec"]["template"])] == [
            name
        ]
    assert spec("Service")["clusterIP"] == "None"
    assert spec("HorizontalPodAutoscaler")["scaleTargetRef"]["name"] == name
    assert pod_of(workloads[name])["serviceAccountName"] == name
    assert name in of_kind(objects, "ServiceAccount")


def test_a_pod_is_not_killed_before_its_drain_can_end():
    for deployment in of_kind(render(), "Deployment").values():
        pod = pod_of(deployment)
        environment = {each["name"]: each.get("value") for each in pod["containers"][0]["env"]}
        drain = sum(int(environment[f"TRUELOOM_DRAIN_{x}_SECONDS"]) for x in ("DELAY", "TIMEOUT"))
        assert pod["terminationGracePeriodSeconds"] > drain


def test_the_service_monitor_finds_the_metrics_port_of_all_four():
    objects = render("overlays/service-monitors")
    monitor = of_kind(objects, "ServiceMonitor")["trueloom"]["spec"]
    scraped = [
        name
        for name, service in of_kind(objects, "Service").items()
        if selects(monitor["selector"]["matchLabels"], service)
        and monitor["endpoints"][0]["port"] in [port["name"] for port in service["spec"]["ports"]]
    ]
    assert sorted(scraped) == sorted(NAMES)
