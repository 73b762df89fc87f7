"""Runs the proxy's container with the gate's and retry's, as `test_pods` runs the four."""

from contextlib import ExitStack

import httpx
import pytest

from tests.deploy.manifests import of_kind, pod_of, render, selects
from tests.deploy.test_pods import KEY, Node
from tests.proxy import provider as scripted
from tests.proxy.agent import FAILED, LIE, TRUTH, call_sdk, request
from tests.support.databases import new_database
from trueloom.formats.tools import Api

pytestmark = pytest.mark.tooling

NAME = "trueloom-proxy"


def test_the_pod_passes_its_probes_and_gets_a_second_answer(cluster, tmp_path):
    deployments = of_kind(render("overlays/proxy"), "Deployment")
    node, pod = Node(tmp_path, new_database(cluster)), pod_of(deployments[NAME])
    host = node.hosts[NAME] = node.hosts["trueloom-tailor"]  # Which does not run here.
    with ExitStack() as stack:
        provider = stack.enter_context(scripted.serving())
        configured = {"UPSTREAM": f"{provider.url}/v1", "PROXY_TIMEOUT_SECONDS": "30"}
        [container] = pod["containers"]
        container["env"] += [{"name": f"TRUELOOM_{k}", "value": v} for k, v in configured.items()]
        for name in ("trueloom-retry", "trueloom-gate", NAME):
            stack.callback(stack.enter_context(node.start(name, pod_of(deployments[name]))).kill)
        for kind in ("startupProbe", "livenessProbe", "readinessProbe"):
            probe = container[kind]["httpGet"]
            assert httpx.get(f"http://{host}:{probe['port']}{probe['path']}").status_code == 200

        key, body = provider.script(LIE, TRUTH).key, request(Api.CHAT, FAILED)
        ours = {"Trueloom-Key": KEY}
        got = call_sdk(f"http://{host}:7448", key, Api.CHAT, body, stream=True, headers=ours)
        assert got.text == TRUTH


def test_the_network_policies_let_it_call_all_four():
    objects = render("overlays/proxy")
    policies, pods = of_kind(objects, "NetworkPolicy"), of_kind(objects, "Deployment")
    [allowed] = policies[NAME]["spec"]["egress"][0]["to"]

    for name in pods.keys() - {NAME}:
        admitted = policies[name]["spec"]["ingress"][0]["from"][0]
        assert selects(allowed["podSelector"]["matchLabels"], pods[name]["spec"]["template"])
        assert selects(admitted["podSelector"]["matchLabels"], pods[NAME]["spec"]["template"])
