"""Generates the Python stubs from protos/, or with --check fails if the committed ones differ."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def generate(packages: list[str]) -> dict[Path, str]:
    """Returns each stub's place under services/ and its text."""
    protos = [p for name in packages for p in (ROOT / "protos/trueloom" / name).rglob("*.proto")]
    with_services = [proto for proto in protos if "\nservice " in proto.read_text("utf-8")]
    with tempfile.TemporaryDirectory() as scratch:
        protoc(protos, f"--python_out={scratch}", f"--mypy_out=quiet:{scratch}")
        protoc(with_services, f"--grpc_python_out={scratch}", f"--mypy_grpc_out=quiet:{scratch}")
        built = Path(scratch, "trueloom")
        return {
            ROOT / "services" / stub.relative_to(built): stub.read_text("utf-8")
            for stub in built.rglob("*.py*")
        }


def protoc(protos: list[Path], *outputs: str) -> None:
    if not protos:
        return
    # The typing plugins are installed beside the interpreter.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT / 'protos'}", *outputs]
    subprocess.run([*command, *map(str, protos)], check=True, env=os.environ | {"PATH": path})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", help="such as gate; all by default")
    parser.add_argument("--check", action="store_true")
    options = parser.parse_args()
    packages = options.packages or [path.name for path in (ROOT / "protos/trueloom").iterdir()]

    wanted = generate(packages)
    present = {p for name in packages for p in (ROOT / "services" / name).glob("v1/*_pb2*.py*")}
    orphans = present - wanted.keys()
    stale = [p for p, text in wanted.items() if p not in present or p.read_text("utf-8") != text]
    if options.check and (stale or orphans):
        names = ", ".join(str(path.relative_to(ROOT)) for path in [*stale, *orphans])
        sys.exit(f"The stubs are out of date: {names}. Run `make stubs`.")
    for path in orphans:
        path.unlink()
    for path in stale:
        path.parent.mkdir(exist_ok=True)
        (path.parent / "__init__.py").touch()
        path.write_text(wanted[path], "utf-8")


if __name__ == "__main__":
    main()
