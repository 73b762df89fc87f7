"""Follows docs/proxy.md, with a scripted provider and free ports in place of the page's."""

import subprocess
import sys

import httpx

from tests.docs.snippets import snippets
from tests.proxy.agent import LIE, TRUTH
from tests.proxy.conftest import PATIENT
from tests.support.databases import new_database
from tests.support.processes import Server, environment


def test_the_page_leads_to_a_second_answer_and_its_verdict(cluster, provider):
    start, exports, program = (snippet.code for snippet in snippets("docs/proxy.md"))
    start = start.replace("https://api.openai.com", provider.url).replace("7448", "0")
    with Server(*start.split()[1:], database_url=new_database(cluster), **PATIENT) as loom:
        exports, program = (
            c.replace("http://127.0.0.1:7448", loom.url) for c in (exports, program)
        )
        env = environment({"OPENAI_API_KEY": provider.script(LIE, TRUTH).key})
        command = ["bash", "-c", f'{exports}"$0" -c "$1"', sys.executable, program]
        answer, link = subprocess.check_output(command, env=env, text=True).splitlines()

        assert answer == TRUTH
        assert "tool_contradiction" in httpx.get(link, timeout=60).text
        assert f"OPENAI_BASE_URL={loom.url}/v1" in loom.output
