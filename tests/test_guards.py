"""Makes the accidents that the guards exist for, in a copy of the tree, and sees each one fail."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.surface import RELEASES, ROOT, SETTINGS_PAGE, SNAPSHOT


@pytest.fixture
def tree(tmp_path):
    shutil.copytree(ROOT / "services", tmp_path / "services")
    (tmp_path / "trueloom").symlink_to("services")
    for folder in (ROOT / "scripts", ROOT / "protos", RELEASES):
        shutil.copytree(folder, tmp_path / folder.relative_to(ROOT))
    for file in (ROOT / "pyproject.toml", ROOT / "buf.yaml", SNAPSHOT, SETTINGS_PAGE):
        write(tmp_path / file.relative_to(ROOT), file.read_text("utf-8"))
    return tmp_path


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def rename(tree, pattern, old, new):
    for path in tree.glob(pattern):
        if old in (text := path.read_text("utf-8")):
            write(path, text.replace(old, new))


def run(tree, program, *arguments):
    command = [Path(sys.executable).with_name(program), *arguments]
    environment = os.environ | {"PYTHONPATH": str(tree)}
    done = subprocess.run(command, cwd=tree, env=environment, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_snapshots_refuse_a_renamed_attribute_and_a_removed_export(tree):
    rename(tree, "services/gate/**/*.py", "prior_calls", "earlier_calls")
    rename(tree, "services/client/__init__.py", '    "file_tools",\n', "")
    status, output = run(tree, "python", "-m", "scripts.surface")
    assert status == 1
    assert "python trueloom.gate.Evidence.turn.prior_calls\n" in output
    assert "python trueloom.client.file_tools(root)\n" in output
    assert (tree / "tests/surface.txt").read_bytes() == SNAPSHOT.read_bytes()


def test_snapshots_see_a_new_settings_class_and_let_a_private_class_be_renamed(tree):
    rename(tree, "services/**/*.py", "NoRetry", "WhyNoRetry")
    write(
        tree / "services/runtime/kettle.py",
        "from trueloom.runtime.settings import Settings\n"
        'class KettleSettings(Settings):\n    kettle_litres: int = 2\n    """Its size."""\n',
    )
    assert run(tree, "python", "-m", "scripts.surface") == (0, "")
    assert "setting TRUELOOM_KETTLE_LITRES\n" in (tree / "tests/surface.txt").read_text("utf-8")
    assert "## Kettle\n" in (tree / "docs/settings.md").read_text("utf-8")


def test_a_renamed_proto_field_breaks_every_release(tree):
    rename(tree, "protos/**/context.proto", "string actor_id =", "string person_id =")
    for release in RELEASES.iterdir():
        status, output = run(tree, "buf", "breaking", "--against", release / "protos.binpb")
        assert status != 0
        assert "actor_id" in output


@pytest.mark.parametrize(
    ("module", "imported"),
    [
        ("billing/__init__", "trueloom.retry.store"),
        ("console/accident", "trueloom.retry.store"),
        ("console/accident", "trueloom.retry.service"),
        ("tailor/operations/accident", "trueloom.retry.store"),
        ("retry/domain/accident", "asyncpg"),
        ("recall/domain/accident/__init__", "asyncpg"),
    ],
)
def test_an_import_across_a_boundary_fails_the_lint(tree, module, imported):
    path = tree / f"services/{module}.py"
    write(path, f"import {imported}\n")
    path.with_name("__init__.py").touch()
    status, output = run(tree, "lint-imports", "--no-cache")
    assert status == 1
    assert f"{module.removesuffix('/__init__').replace('/', '.')} -> {imported}" in " ".join(
        output.split()
    )


def test_a_folder_that_import_linter_would_skip_fails_the_lint(tree):
    write(tree / "services/billing/invoices.py", "")
    status, output = run(tree, "ruff", "check", "--no-cache", "services/billing")
    assert status == 1
    assert "INP001" in output
