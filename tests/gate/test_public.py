import subprocess
import sys

import trueloom.gate


def test_every_public_name_resolves():
    assert all(getattr(trueloom.gate, name) for name in trueloom.gate.__all__)


def test_the_stubs_can_be_imported_without_the_checks():
    script = "import sys, trueloom.gate.v1.gate_pb2; print('trueloom.gate.checks' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
