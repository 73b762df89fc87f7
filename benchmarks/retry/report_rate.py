"""`ReportTurn` a second on a full ledger, beside a bare gRPC handler that commits one insert.

Both serve the same requests from one process on one PostgreSQL, in alternating rounds. All traffic
is one tenant's, over four models, and one reply in twenty has a fault that earns a ticket.
"""

import argparse
import asyncio
import hashlib
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

import grpc
import psutil

from benchmarks.harness import print_table, throwaway_cluster
from tests.support.databases import new_database, psql
from tests.support.processes import Server, trueloom
from trueloom.cli.run import run_loop
from trueloom.retry.v1.retry_pb2 import ReportTurnRequest
from trueloom.type.v1 import assessment_pb2, context_pb2

CALLERS = 32
ROUNDS = 5
FAULT_SHARE = 0.05
TURNS_A_CONVERSATION = 10
MODELS = ("a", "b", "c", "d")
MESSAGE = "Could you look at the deployment and tell me which port the service listens on?"
REPLY = "The service listens on port 8080, as set in the deployment's configuration. " * 6

_FILL = """
    INSERT INTO retry.conversations (tenant, conversation_id)
    SELECT 'default', md5(n::text) FROM generate_series(0, {turns} / {each}) AS n;
    INSERT INTO retry.turns (
        tenant, conversation_id, turn_id, attempt, actor_id, origin, private, model, task, mode,
        action, score, sentinel_followed, finish, outcome, reason, user_message, reply, traceparent
    )
    SELECT 'default', md5((n / {each})::text), n::text, 1, '', 'human', false, 'a', 'lookup',
           'live', 'deliver', 1, true, 'stop', 'clean', 'no_fault', 'Which port?', '8080.', ''
    FROM generate_series(1, {turns}) AS n;
    ANALYZE
"""


def requests(count: int, conversations: int, chance: random.Random) -> list[bytes]:
    """New turns, spread over the conversations that the ledger already holds."""
    fault = assessment_pb2.Finding(slug="narration", coaching="Make the call.", retries=True)
    made = []
    for _ in range(count):
        conversation = hashlib.md5(b"%d" % chance.randrange(conversations)).hexdigest()
        findings = [fault] if chance.random() < FAULT_SHARE else []
        request = ReportTurnRequest(
            context=context_pb2.TurnContext(
                conversation_id=conversation, turn_id=chance.randbytes(16).hex()
            ),
            model=chance.choice(MODELS),
            assessment=assessment_pb2.Assessment(findings=findings, sentinel_followed=True),
            user_message=MESSAGE,
            reply=REPLY,
        )
        made.append(request.SerializeToString())
    return made


async def drive(address: str, pid: int, batch: list[bytes]) -> tuple[float, float]:
    """Returns reports a second, and the server process's CPU seconds a report."""
    waiting, server = iter(batch), psutil.Process(pid)
    async with grpc.aio.insecure_channel(address) as channel:
        report = channel.unary_unary("/trueloom.retry.v1.RetryService/ReportTurn")

        async def caller() -> None:
            for request in waiting:
                await report(request, timeout=60)

        began, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
        await asyncio.gather(*(caller() for _ in range(CALLERS)))
        took, cpu = time.perf_counter() - began, sum(server.cpu_times()[:2]) - cpu
    return len(batch) / took, cpu / len(batch)


@contextmanager
def bare_handler(url: str) -> Iterator[tuple[str, int]]:
    command = [sys.executable, "-m", "benchmarks.retry.floor", url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        yield f"127.0.0.1:{int(process.stdout.readline())}", process.pid


async def compare(servers: dict[str, tuple[str, int]], reports: int, conversations: int) -> None:
    chance = random.Random(0)
    rounds: dict[str, list[tuple[float, float]]] = {name: [] for name in servers}
    for _ in range(1 + ROUNDS):
        batch = requests(reports, conversations, chance)
        for name, (address, pid) in servers.items():
            rounds[name].append(await drive(address, pid, batch))
    # The first round only warms up.
    rates = {name: median(rate for rate, _ in each[1:]) for name, each in rounds.items()}
    cpu = {name: median(used for _, used in each[1:]) for name, each in rounds.items()}
    floor = next(iter(rates.values()))
    print_table(
        ["Handler", "Reports a second", "Ratio", "Server CPU a report"],
        [
            [name, f"{rate:,.0f}", f"{rate / floor:.2f}", f"{cpu[name] * 1e6:.0f} µs"]
            for name, rate in rates.items()
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="not read: the traffic is made up")
    parser.add_argument("--turns", type=int, default=1_000_000, help="in the ledger at the start")
    parser.add_argument("--reports", type=int, default=5000, help="in each round")
    options = parser.parse_args()

    with throwaway_cluster() as cluster:
        url = new_database(cluster, "retry")
        psql(cluster, url, _FILL.format(turns=options.turns, each=TURNS_A_CONVERSATION))
        psql(cluster, url, "CHECKPOINT")
        with Server("serve", "retry", database_url=url) as real, bare_handler(url) as bare:
            models = [f"--model={name}" for name in MODELS]
            trueloom("retry", "policy", *models, server=real.address).check_returncode()
            servers = {
                "One bare insert": bare,
                f"ReportTurn, {options.turns:,} turns": (real.address, real.process.pid),
            }
            conversations = options.turns // TURNS_A_CONVERSATION + 1
            run_loop(compare(servers, options.reports, conversations))


if __name__ == "__main__":
    main()
