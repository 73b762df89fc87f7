"""Other people's programs, run for the length of a test."""

import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from scripts.programs import HOME

ROOT = Path(__file__).resolve().parents[2]


def run(*command, stdin="", **options):
    """The output of a command that must succeed."""
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@contextmanager
def daemon(log, *command):
    """Yields a function that fails, with the log, if the program has stopped."""
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as process,
    ):

        def check_alive():
            assert process.poll() is None, log.read_text()

        try:
            yield check_alive
        finally:
            process.kill()


def prometheus_program(name):
    """From PATH, or else unpacked from Debian's package. conda-forge's has no promtool."""
    if installed := shutil.which(name):
        return installed
    folder = HOME / "prometheus"
    if not folder.exists():
        assert shutil.which("apt-get"), "Put prometheus and promtool on PATH."
        HOME.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=HOME) as downloads:
            run("apt-get", "download", "prometheus", cwd=downloads)
            run("dpkg", "--extract", next(Path(downloads).glob("*.deb")), f"{downloads}/files")
            Path(downloads, "files").rename(folder)
    return folder / "usr/bin" / name
