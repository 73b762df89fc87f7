"""llama.cpp on loopback, serving a small instruct model on one thread."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from huggingface_hub import snapshot_download

from benchmarks.harness import ROOT, run_peer
from scripts.programs import bin_folder
from tests.support.processes import free_port, wait_until

HERE = Path(__file__).parent


@contextmanager
def serving(model: str, seed: int) -> Iterator[str]:
    """Yields the endpoint's URL."""
    port = free_port()
    command = [
        *("nice", bin_folder("llama.cpp") / "llama-server", "--model", _converted(model)),
        *("--alias", model, "--host", "127.0.0.1", "--port", str(port), "--offline"),
        *("--threads", "1", "--parallel", "1", "--ctx-size", "8192", "--seed", str(seed)),
        *("--temp", "0.2", "--top-p", "0.9"),  # At the default of 0.8 a model this small rambles.
        *("--chat-template-file", HERE / "template.jinja"),
    ]
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as server,
    ):
        try:
            url = f"http://127.0.0.1:{port}"
            wait_until(lambda: server.poll() is not None or _is_ready(url), "llama.cpp", 300)
            if server.returncode is not None:
                log.seek(0)
                raise SystemExit(f"llama.cpp stopped:\n{log.read()}")
            yield f"{url}/v1"
        finally:
            server.kill()


def _converted(model: str) -> Path:
    target = ROOT / ".tools/models" / f"{model.replace('/', '--')}.gguf"
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        files = ["config.json", "tokenizer.json", "model.safetensors"]
        source, partial = snapshot_download(model, allow_patterns=files), f"{target}.partial"
        run_peer("gguf", HERE / "to_gguf.py", {"source": source, "target": partial})
        Path(partial).rename(target)
    return target


def _is_ready(url: str) -> bool:
    try:
        return httpx.get(f"{url}/health").is_success
    except httpx.TransportError:
        return False
