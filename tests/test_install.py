"""The wheel, built from the source distribution and installed outside the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import environment

ROOT = Path(__file__).resolve().parent.parent
UV = shutil.which("uv") or ROOT / ".tools/uv/bin/uv"


@pytest.mark.tooling
def test_a_plain_install_runs_the_demo(tmp_path):
    def run(*command):
        result = subprocess.run(
            command, cwd=tmp_path, env=environment({}), capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    run(UV, "build", "--python", sys.executable, "--out-dir", "dist", ROOT)
    run(
        UV,
        "export",
        "--project",
        ROOT,
        "--frozen",
        "--no-emit-project",
        "--no-hashes",
        "-o",
        tmp_path / "pins",
    )
    run(UV, "venv", "--python", sys.executable, "env")
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    run(UV, "pip", "install", "--python", "env", "--constraint", "pins", wheel)

    assert "Every turn went as scripted" in run(tmp_path / "env/bin/trueloom", "demo")
    run(tmp_path / "env/bin/trueloom", "gate", "check", "--reply", "Hello.", "--html", "audit.html")
    assert "--accent:" in (tmp_path / "audit.html").read_text()  # Templates and styles came too.
