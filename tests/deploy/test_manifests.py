"""A real API server judges the manifests, and what it cannot judge is checked here."""

import subprocess

import pytest
import yaml

from tests.deploy.manifests import OVERLAYS, of_kind, pod_of, render, selects

pytestmark = pytest.mark.tooling

NAMES = ["trueloom-gate", "trueloom-retry", "trueloom-tailor", "trueloom-recall"]


@pytest.fixture(scope="module")
def kubectl(kubernetes):
    """Runs kubectl in a namespace that admits only restricted pods."""

    def run(*arguments, stdin=""):
        command = ["kubectl", "--namespace=restricted", "--warnings-as-errors", *arguments]
        return subprocess.run(command, input=stdin, env=kubernetes, capture_output=True, text=True)

    levels = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")]
    run("create", "namespace", "restricted").check_returncode()
    run("label", "namespace", "restricted", *levels).check_returncode()
    return run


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
