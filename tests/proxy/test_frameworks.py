"""With only its base URL changed, each framework finishes a turn and gets the true answer."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.docs.snippets import ROOT
from tests.proxy.agent import LIE, TRUTH
from tests.proxy.conftest import PATIENT
from tests.proxy.wire import Call, Thought
from tests.support.processes import Server, environment
from tests.support.tenants import new_tenant

pytestmark = pytest.mark.tooling

SOURCES, HOME = Path(__file__).with_name("frameworks"), ROOT / ".tools/frameworks"
OPENAI, ALL = ("chat", "responses"), ("chat", "responses", "anthropic")
APIS = {
    "openai_sdk": OPENAI,
    "anthropic_sdk": ("anthropic",),
    "agents_sdk": OPENAI,
    "langgraph": ALL,
    "pydantic": ALL,
    "vercel": ALL,
}
SEND, RESEND = (Call(f"call_{n}", "send_invoice", {"order": "4417"}) for n in (1, 2))
SCRIPTS = {
    "plain": [SEND, LIE, TRUTH],
    "partly shown": [[Thought("Send."), "On it.", SEND], [Thought("So."), f"Hello. {LIE}"], TRUTH],
    "retry calls": [SEND, f"Hello. {LIE}", [Thought("Again."), RESEND], TRUTH],
}


class Case(NamedTuple):
    framework: str
    api: str
    stream: bool
    script: str


CASES = [
    Case(framework, api, stream, script)
    for framework, apis in APIS.items()
    for api in apis
    for stream in (True, False)
    for script in SCRIPTS
    if stream or script == "plain"
]


def python_command():
    uv = shutil.which("uv") or ROOT / ".tools/uv/bin/uv"
    python = HOME / "python/bin/python"
    if not python.exists():
        subprocess.run([uv, "venv", "-q", "--python", sys.executable, HOME / "python"], check=True)
    wanted = SOURCES / "requirements.txt"
    subprocess.run([uv, "pip", "install", "-q", "--python", python, "-r", wanted], check=True)
    return [python, "-P", SOURCES / "python_agents.py"]


def node_command():
    shutil.copytree(SOURCES, HOME / "node", dirs_exist_ok=True)
    quietly = ("--no-audit", "--no-fund", "--silent")
    subprocess.run(["npm", "ci", *quietly], cwd=HOME / "node", check=True)
    return ["node", HOME / "node/vercel.js"]


@pytest.fixture(scope="module")
def runs(loom, provider):
    """For each case, what the agent said and the script that it left."""
    scripts = {case: provider.script(*SCRIPTS[case.script]) for case in CASES}
    # The proxy has the tenant's key, so that the agents need no header.
    settings = {"server": loom.address, "key": new_tenant().key("backend"), **PATIENT}
    said = {}
    with Server("serve", "proxy", "--upstream", f"{provider.url}/v1", **settings) as proxy:
        urls = {"OPENAI_BASE_URL": f"{proxy.url}/v1", "ANTHROPIC_BASE_URL": proxy.url}
        env = environment(urls | {"LANGSMITH_TRACING": "false", "DO_NOT_TRACK": 1})
        for command, in_node in ((python_command(), False), (node_command(), True)):
            cases = [
                {"framework": c.framework, "api": c.api, "stream": c.stream, "key": script.key}
                for c, script in scripts.items()
                if (c.framework == "vercel") == in_node
            ]
            printed = subprocess.check_output(command, input=json.dumps(cases), env=env, text=True)
            said |= json.loads(printed.splitlines()[-1])
    return {case: (said[script.key], script) for case, script in scripts.items()}


@pytest.mark.parametrize("case", CASES, ids=lambda case: "-".join(map(str, case)))
def test_the_agent_ends_on_the_true_answer(runs, case):
    said, script = runs[case]

    assert said.removeprefix("Hello.").strip() == TRUTH
    assert script.replies == []
