"""Kills services and PostgreSQL under random work, and checks every promise afterwards."""

import argparse
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--operations", type=int, default=100_000)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=120, help="stop early, and still check")
    options = vars(parser.parse_args())

    # gRPC reads this when it is imported. Its fork handlers can stall the start of a process.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    from tests.soak.run import run_soak

    with tempfile.TemporaryDirectory() as folder:
        soak = run_soak(Path(folder), seconds=60 * options.pop("minutes"), **options)

    print(
        f"\n{soak.operations:,} operations, {len(soak.killed)} kills: {dict(Counter(soak.killed))}"
    )
    for history in soak.histories:
        erased = sum(map(history.was_erased, history.owners))
        print(
            f"{history.tenant}: {len(history.acknowledged):,} texts acknowledged, {erased:,} "
            f"erased or private, {len(history.begins):,} retries begun"
        )
        print(f"  Answers: {dict(history.seen)}")
    for check, faults in (found := soak.faults()).items():
        print(f"{check.replace('_', ' ')}: {f'FAILED {len(faults)} times' if faults else 'held'}")
        for fault in faults[:10]:
            print(f"  {fault}")
    if soak.operations < options["operations"] or len(soak.killed) < options["kills"]:
        sys.exit("The time ran out before the end.")
    sys.exit(any(found.values()))


if __name__ == "__main__":
    main()
