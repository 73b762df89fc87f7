"""Installs what tests and benchmarks need from conda-forge, and prints each folder."""

import asyncio
import fcntl
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import rattler

HOME = Path(__file__).resolve().parent.parent / ".tools/programs"

PACKAGES = {
    "grpcurl": ["grpcurl"],
    "kubernetes": ["kubernetes-server", "kubernetes-client", "etcd", "kustomize"],
    "llama.cpp": ["llama.cpp * cpu*"],
}


def bin_folder(name: str) -> Path:
    prefix, wanted = HOME / name, "\n".join(PACKAGES[name])
    installed = prefix / "installed.txt"
    HOME.mkdir(parents=True, exist_ok=True)
    with (HOME / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not installed.exists() or installed.read_text() != wanted:
            with ThreadPoolExecutor(1) as thread:  # The caller may be inside an event loop.
                thread.submit(asyncio.run, _install(PACKAGES[name], prefix)).result()
            installed.write_text(wanted)
    return prefix / "bin"


async def _install(packages: list[str], prefix: Path) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    for program in sys.argv[1:]:
        print(bin_folder(program))
