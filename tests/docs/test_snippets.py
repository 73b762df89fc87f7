"""Runs the snippets of the docs, as a reader would, and checks the output that they show.

A page's snippets run in order, in one empty folder, against a new suite without keys. Write the
address as 127.0.0.1:7447, or leave it to the default.

- A `python` block is a program of its own, and may `await` at the top level. If its first line is
  a comment such as `# model.py`, it is saved under that name, and later blocks can import it.
- An `sh` block runs if it calls `trueloom` or `grpcurl`. One that installs or serves (make, git,
  pip, uv, docker, kubectl, `trueloom up`, `serve` or `chat`) does not, so keep those apart.
- A `text` or `json` block straight after a snippet is all that it prints to stdout. Spacing is
  ignored, and `…` stands for any text.
- `<!-- not run: why -->` before a block skips it.
- `<!-- given`, lines of code and `-->` before a block put that code in front of it, unseen.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.programs import bin_folder
from tests.docs.snippets import matches, snippets
from tests.support.databases import new_database
from tests.support.processes import Server, environment

PAGES = ["README.md", "docs/audit.md", "docs/tutorial.md", "docs/gate.md", "docs/integration.md"]
PAGES += ["docs/retry.md", "docs/review.md", "docs/recall.md"]
PAGES += ["docs/tailor.md", "docs/erasure.md", "docs/checks.md", "docs/training.md"]

RUN_WITH_TOP_LEVEL_AWAIT = """
import ast, asyncio, sys
code = compile(sys.argv[1], "snippet", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
if pending := eval(code, {"__name__": "__main__"}):
    asyncio.run(pending)
"""


def runnable(page):
    return [snippet for snippet in snippets(page) if snippet.runnable]


def pages_with(*, grpcurl):
    return [page for page in PAGES if any(s.needs_grpcurl == grpcurl for s in runnable(page))]


@pytest.fixture
def follow(cluster, tmp_path):
    def follow(steps, *programs):
        folders = [Path(sys.executable).parent, *programs, os.environ["PATH"]]
        env = environment({"server": suite.address, "PATH": os.pathsep.join(map(str, folders))})
        for snippet in steps:
            code = snippet.code.replace("127.0.0.1:7447", suite.address)
            done = run(snippet.language, code, tmp_path, env)
            assert done.returncode == 0, f"{snippet.place} failed:\n{done.stdout}{done.stderr}"
            if snippet.output is not None:
                assert matches(snippet.output, done.stdout), f"{snippet.place}:\n{done.stdout}"

    with Server("up", database_url=new_database(cluster), report_timeout_seconds=30) as suite:
        yield follow


def run(language, code, folder, env):
    if language == "python":
        if named := re.match(r"# (\w+\.py)\n", code):
            (folder / named[1]).write_text(code)
        command = [sys.executable, "-c", RUN_WITH_TOP_LEVEL_AWAIT, code]
    else:
        command = ["bash", "-eo", "pipefail", "-c", code]
    return subprocess.run(command, cwd=folder, env=env, input="", capture_output=True, text=True)


@pytest.mark.parametrize("page", pages_with(grpcurl=False))
def test_the_snippets_print_what_the_page_shows(page, follow):
    follow([snippet for snippet in runnable(page) if not snippet.needs_grpcurl])


@pytest.mark.tooling
@pytest.mark.parametrize("page", pages_with(grpcurl=True))
def test_the_grpcurl_snippets_print_what_the_page_shows(page, follow):
    follow(runnable(page), bin_folder("grpcurl"))


@pytest.mark.parametrize("page", ["docs/tutorial.md", "docs/integration.md"])
def test_no_output_is_shown_that_was_not_checked(page):
    shown = [snippet for snippet in snippets(page) if snippet.output is not None]
    assert shown
    assert [snippet.place for snippet in shown if not snippet.runnable] == []


def test_output_must_match_whole_but_for_spacing_and_ellipses():
    assert matches('{"id": "…", "n": 1}', '{"id":  "a b",\n "n": 1}\n')
    assert not matches('{"id": "…", "n": 1}', '{"id": "a", "n": 2}')
    assert not matches("deliver", "deliver\nsuppress")
