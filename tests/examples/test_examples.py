"""Builds and runs each example by the commands in its README, from a clean copy."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.snippets import ROOT, matches, snippets
from tests.support.processes import environment

pytestmark = pytest.mark.tooling

BUILD_PRODUCTS = shutil.ignore_patterns("bin", "gen", "dist", "node_modules", "target", ".venv")


def first_block(page, language):
    return next(snippet.code for snippet in snippets(page) if snippet.language == language)


@pytest.mark.parametrize("name", ["python", "node", "java", "go"])
def test_the_example_prints_the_conversation_in_the_readme(name, suite, tenant, tmp_path):
    folder = tmp_path / "examples" / name
    shutil.copytree(ROOT / "examples" / name, folder, ignore=BUILD_PRODUCTS)
    shutil.copytree(ROOT / "protos", tmp_path / "protos")
    shutil.copy(ROOT / "buf.yaml", tmp_path)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = environment({"server": suite.address, "key": tenant.key(), "PATH": path})

    for command in first_block(f"examples/{name}/README.md", "sh").splitlines():
        done = subprocess.run(
            command, shell=True, cwd=folder, env=env, input="", capture_output=True, text=True
        )
        assert done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"

    printed = done.stdout.replace("\x1b[0m", "")  # Debian's Maven resets colours even in a pipe.
    assert matches(first_block("examples/README.md", "text"), printed), printed
    # Node and Java send this emoji in two halves.
    assert "arrives on Friday 📦\n" in printed
