"""One tenant floods `trueloom up` while another has faulty replies gated and small notes written.

Under `up` all four services share one event loop, which is the hardest case. Each flood is set
against the quiet spell just before it. The run fails if a faulty reply was shown or a note lost.
"""

import argparse
import multiprocessing
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import grpc
import numpy as np

from benchmarks.harness import print_table
from benchmarks.tenants.flooder import FLOODS, flood
from tests.support.processes import Server
from tests.support.tenants import Tenant, write_keys
from tests.system import turns
from tests.system.api import Api
from trueloom.type.v1.assessment_pb2 import ACTION_SUPPRESS

_PAUSE_SECONDS = 0.02


@dataclass
class Spell:
    replies: list[float] = field(default_factory=list)
    notes: list[float] = field(default_factory=list)
    withheld: int = 0
    written: int = 0


def measure(api: Api, going_on: Callable[[], bool]) -> Spell:
    spell = Spell()
    while going_on():
        name, began = uuid.uuid4().hex, time.perf_counter()
        shown, verdict = turns.gated(api, turns.surrender(turns.context(name)))
        spell.withheld += (shown, verdict.action) == ("", ACTION_SUPPRESS)
        spell.replies.append((gated := time.perf_counter()) - began)
        try:
            api.recall.CreateNote(space_id="team", note={"text": f"Ask for {name}."}, commit=True)
            spell.written += 1
        except grpc.RpcError as error:
            print(f"A note was refused: {error.details()}", file=sys.stderr)
        spell.notes.append(time.perf_counter() - gated)
        time.sleep(_PAUSE_SECONDS)
    return spell


def quiet(api: Api, seconds: float) -> Spell:
    deadline = time.monotonic() + seconds
    return measure(api, lambda: time.monotonic() < deadline)


def flooded(api: Api, name: str, address: str, seconds: float) -> Spell:
    spawn = multiprocessing.get_context("spawn")
    flooder = spawn.Process(target=flood, args=(name, address, seconds, began := spawn.Event()))
    flooder.start()
    began.wait(120)
    spell = measure(api, flooder.is_alive)
    if flooder.exitcode:
        sys.exit("The flood itself failed.")
    return spell


def compared(calm: list[float], busy: list[float]) -> tuple[str, str]:
    before, during = np.percentile(calm, 95), np.percentile(busy, 95)
    return f"{before * 1e3:.1f}", f"{during / before:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="not used")
    parser.add_argument("--seconds", type=float, default=5, help="the length of each spell")
    parser.add_argument("--only", default="", help="only the floods whose name holds this")
    options, rows, harmed = parser.parse_args(), [], False
    with (
        tempfile.TemporaryDirectory() as folder,
        Server("up", "--data-dir", folder, keys_file=write_keys(Path(folder, "keys"))) as up,
        Api.at(up.address, Tenant("tenant0").backend) as api,
    ):
        quiet(api, 2)
        for name in [name for name in FLOODS if options.only in name]:
            calm = quiet(api, options.seconds)
            busy = flooded(api, name, up.address, options.seconds)
            sent = len(busy.replies)
            harmed |= min(busy.withheld, busy.written) < sent
            times = *compared(calm.replies, busy.replies), *compared(calm.notes, busy.notes)
            rows.append((name, sent, sent - busy.withheld, sent - busy.written, *times))
    counts = ("Flood", "Turns", "Faulty replies shown", "Notes refused")
    times = (
        "Reply p95, quiet (ms)",
        "Flooded, to quiet",
        "Note p95, quiet (ms)",
        "Flooded, to quiet",
    )
    print_table((*counts, *times), rows)
    sys.exit(harmed)


if __name__ == "__main__":
    main()
