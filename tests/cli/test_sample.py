import re
import subprocess
import sys

import httpx

from tests.console.team import words
from tests.support.processes import environment, free_port, trueloom


def test_it_serves_a_console_with_something_on_every_page_and_leaves_real_data_alone(tmp_path):
    real = {"data_dir": tmp_path / "real", "keys": "acme:admin:a-key-of-the-real-suite"}
    command = [sys.executable, "-m", "trueloom", "sample"]
    with subprocess.Popen(command, env=environment(real), stdout=subprocess.PIPE, text=True) as run:
        try:
            url = re.search(r"http://\S+", run.stdout.readline())[0]
            addresses = ("/", "/review", "/train", "/prayers", "/lanes")
            overview, queue, train, prayers, lanes = (
                words(httpx.get(url + address, timeout=60)) for address in addresses
            )
        finally:
            run.terminate()
    assert run.returncode == 0
    assert not real["data_dir"].exists()
    assert "Faults are getting rarer" in overview
    assert re.search(r"[1-9]\d* mended by a retry [1-9]\d* withheld [1-9]\d* shown", overview)
    assert "Start reviewing" in queue
    assert train.count("Enough to train") == 2
    assert "Grant" in prayers
    assert "leads to send_invoice" in lanes


def test_a_suite_that_is_not_there_is_named():
    address = f"127.0.0.1:{free_port()}"
    result = trueloom("sample", "--server", address)
    assert result.returncode == 3
    assert f"no answer from {address}" in result.stderr
