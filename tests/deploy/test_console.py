"""Runs the console's container with retry's and tailor's, as `test_pods` runs the four."""

from contextlib import ExitStack

import httpx
import pytest

from tests.deploy.manifests import of_kind, pod_of, render, selects
from tests.deploy.test_pods import KEY, Node
from tests.support.databases import new_database

pytestmark = pytest.mark.tooling

NAME, CALLED = "trueloom-console", ("trueloom-retry", "trueloom-tailor")


def test_the_pod_passes_its_probes_and_shows_both_services(cluster, tmp_path):
    deployments = of_kind(render("overlays/console"), "Deployment")
    node = Node(tmp_path, new_database(cluster))
    host = node.hosts[NAME] = node.hosts["trueloom-gate"]  # Which does not run here.
    with ExitStack() as stack:
        for name in (*CALLED, NAME):
            stack.enter_context(node.start(name, pod_of(deployments[name])))
        for kind in ("startupProbe", "livenessProbe", "readinessProbe"):
            probe = pod_of(deployments[NAME])["containers"][0][kind]["httpGet"]
            assert httpx.get(f"http://{host}:{probe['port']}{probe['path']}").status_code == 200
        web = stack.enter_context(httpx.Client(base_url=f"http://{host}:7448", timeout=60))
        web.post("/signin", data={"key": KEY})
        assert "No turns yet" in web.get("/").text
        assert "No prayer is waiting" in web.get("/prayers").text


def test_the_network_policies_let_it_call_them():
    objects = render("overlays/console")
    policies, pods = of_kind(objects, "NetworkPolicy"), of_kind(objects, "Deployment")

    def admits(peers, name):
        selectors = [peer["podSelector"]["matchLabels"] for peer in peers if "podSelector" in peer]
        return any(selects(selector, pods[name]["spec"]["template"]) for selector in selectors)

    for name in CALLED:
        assert admits(policies[NAME]["spec"]["egress"][0]["to"], name)
        assert admits(policies[name]["spec"]["ingress"][0]["from"], NAME)
