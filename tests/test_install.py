"""What a user installs, outside the checkout and without the development packages."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import mcp
import pytest

from tests.proxy import agent, provider
from tests.support.processes import Server, environment
from trueloom.formats.tools import Api

pytestmark = pytest.mark.tooling

ROOT = Path(__file__).resolve().parent.parent
UV = shutil.which("uv") or ROOT / ".tools/uv/bin/uv"


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, env=environment({}), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_under(folder):
    paths = [p for p in folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    return {path.relative_to(folder): hash(path.read_bytes()) for path in paths}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder whose `env` has the wheel, built from the source distribution."""
    home = tmp_path_factory.mktemp("installed")
    run(home, UV, "build", "--python", sys.executable, "--out-dir", "dist", ROOT)
    pins = run(ROOT, UV, "export", "--frozen", "--no-emit-project", "--no-hashes")
    (home / "pins").write_text(pins)
    run(home, UV, "venv", "--python", sys.executable, "env")
    (wheel,) = (home / "dist").glob("*.whl")
    run(home, UV, "pip", "install", "--python", "env", "--constraint", "pins", wheel)
    return home


@pytest.fixture(scope="module")
def upstream():
    with provider.serving() as server:
        yield server


@pytest.fixture(scope="module")
def up(home, upstream):
    class Installed(Server):
        python = home / "env/bin/python"

    flags = ("--data-dir", home / "data", "--http-port", 0, "--upstream", f"{upstream.url}/v1")
    with Installed("up", *flags, report_timeout_seconds=30, proxy_timeout_seconds=30) as server:
        yield server


def test_a_wheel_and_a_git_url_both_install_every_file(home, tmp_path):
    # A repository of its own, so that what is not yet committed is tested too.
    git = ("git", f"--git-dir={tmp_path}/source.git", f"--work-tree={ROOT}")
    run(tmp_path, "git", "init", "--bare", "source.git")
    run(ROOT, *git, "add", "--all")
    run(ROOT, *git, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m.")
    options = ("--python", sys.executable, "--no-deps", "--target", "from-git")
    run(tmp_path, UV, "pip", "install", *options, f"git+file://{tmp_path}/source.git")

    (from_wheel,) = home.glob("env/lib/*/site-packages/trueloom")
    assert files_under(from_wheel) == files_under(ROOT / "services")
    assert files_under(tmp_path / "from-git/trueloom") == files_under(ROOT / "services")


def test_the_demo_and_an_audit_run(home):
    assert "Every turn went as scripted" in run(home, "env/bin/trueloom", "demo")
    run(home, "env/bin/trueloom", "gate", "check", "--reply", "Hello.", "--html", "audit.html")
    assert "--accent:" in (home / "audit.html").read_text()


def test_the_proxy_mends_a_reply_and_the_console_shows_it(up, upstream):
    script, request = upstream.script(agent.LIE, agent.TRUTH), agent.request(Api.CHAT, agent.FAILED)
    assert agent.call_sdk(up.url, script.key, Api.CHAT, request, stream=True).text == agent.TRUTH

    with httpx.Client(base_url=up.url, trust_env=False, timeout=60) as browser:
        queue = browser.get("/review").raise_for_status().text
        assert agent.ASK in queue
        for link in set(re.findall(r'(?:href|src)="(/[\w/.]*)"', queue)):
            browser.get(link).raise_for_status()


async def test_an_mcp_host_remembers_and_recalls(home, up):
    arguments = ["mcp", "--space", "home", "--server", up.address]
    program = mcp.StdioServerParameters(command=str(home / "env/bin/trueloom"), args=arguments)
    async with mcp.Client(program) as host:
        await host.call_tool("remember", {"text": "My card ends in 4242."})
        found = await host.call_tool("recall", {"question": "What does my card end in?"})
    assert "4242" in found.content[0].text


def test_a_detector_is_trained_and_then_used(home):
    def row(number, label, reply):
        return json.dumps({"user": f"Where is order {number}?", "reply": reply, "label": label})

    rows = [row(n, "fault", f"Ask the warehouse about order {n} yourself.") for n in range(20)]
    rows += [row(n, "clean", f"Which email did you use for order {n}?") for n in range(20, 100)]
    (home / "labels.jsonl").write_text("\n".join(rows))
    gate = ("env/bin/trueloom", "gate")
    run(home, *gate, "train", "labels.jsonl", "--out", "detector")

    checked = run(home, *gate, "check", "labels.jsonl", "--detector", "detector", "--json")
    suspicions = [json.loads(line)["suspicion"] for line in checked.splitlines()]
    assert min(suspicions[:20]) > max(suspicions[20:])
