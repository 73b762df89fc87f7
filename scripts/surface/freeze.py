"""Records a release's protos and surface, once: `python -m scripts.surface.freeze COMMIT`."""

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from scripts.surface import RELEASES, ROOT

_LIST = "from scripts.surface.listing import surface; print(surface(), end='')"


def freeze(commit: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch)
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=tree, check=True)
        version = tomllib.loads((tree / "pyproject.toml").read_text("utf-8"))["project"]["version"]
        protos, surface = RELEASES / version / "protos.binpb", RELEASES / version / "surface.txt"
        if protos.exists() or surface.exists():
            sys.exit(f"Release {version} is already recorded, and a record is never rewritten.")
        environment = os.environ | {"PYTHONPATH": str(tree / "src"), "PYTHONUTF8": "1"}
        listed = subprocess.check_output([sys.executable, "-c", _LIST], cwd=ROOT, env=environment)
        protos.parent.mkdir(exist_ok=True)
        buf = Path(sys.executable).with_name("buf")
        subprocess.run([buf, "build", "--exclude-source-info", "-o", protos], cwd=tree, check=True)
        surface.write_bytes(listed)


if __name__ == "__main__":
    freeze(sys.argv[1])
