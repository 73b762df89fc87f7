"""Installs uv into .tools/uv, which then installs everything else."""

import subprocess
import sys
from pathlib import Path

HOME = Path(__file__).resolve().parent.parent / ".tools/uv"


def succeeds(*arguments: object) -> bool:
    return subprocess.run([str(argument) for argument in arguments]).returncode == 0


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs before any version is assured
        sys.exit("Trueloom needs Python 3.11 or later. Name one with `make PYTHON=python3.11 ...`.")
    install = ("-m", "pip", "install", "--quiet", "uv")
    in_a_venv = succeeds(sys.executable, "-m", "venv", HOME) and succeeds(
        HOME / "bin/python", *install
    )
    # Debian ships pip and venv apart, so either may be all that there is.
    if not (in_a_venv or succeeds(sys.executable, *install, "--upgrade", "--target", HOME)):
        sys.exit("Cannot install uv. Check the network, or install python3-venv or uv itself.")


if __name__ == "__main__":
    main()
