"""How much longer the console's pages take with a million turns than with ten thousand.

Both ledgers span 30 days and are written by SQL, through the triggers that keep the counts. Of the
turns, 5% are faulty, 3% more are suspicious, a fifth are sampled and 1% are reviewed. Requests to
the two consoles take turns, so that a busy machine slows both alike.
"""

import argparse
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date, timedelta

import httpx

from benchmarks.harness import print_table, throwaway_cluster
from tests.support.databases import new_database, psql
from tests.support.processes import Server, wait_until
from trueloom.runtime.postgres.cluster import Cluster

_ROUNDS = 21
_DAY = date.today() - timedelta(20)
_PAGES = {
    "Overview": "/",
    "Overview, 24 hours": "/?days=1",
    "Queue": "/review",
    "Queue, one finding": "/review?finding=slug1",
    "Queue, a rare finding": "/review?finding=rare",
    "Queue, one model": "/review?model=model1",
    "Queue, a rare model": "/review?model=rare",
    "Queue, one conversation": "/review?conversation=c100",
    "Queue, reviewed": "/review?reviewed=yes",
    "A bar of the chart": f"/review?show=faulty&since={_DAY}&until={_DAY + timedelta(1)}",
    "Faults shown": "/review?show=shown",
    "The next turn": "/next",
}
# The rare model and the rare finding have the same few old turns in a ledger of any size.
_FILL = """
    SELECT setseed(0.5);
    INSERT INTO retry.turns (
        tenant, conversation_id, turn_id, attempt, actor_id, origin, private, model, task, mode,
        action, score, sentinel_followed, finish, outcome, reason, findings, user_message, reply,
        traceparent, suspicion, review, activity, create_time
    )
    SELECT 'default', 'c' || n / 5, 't' || n, 1, '', 'human', false,
           CASE WHEN n BETWEEN 20 AND 59 THEN 'rare' ELSE 'model' || n % 4 END, 'general', 'live',
           CASE WHEN faulty AND n % 3 > 0 THEN 'suppress' ELSE 'deliver' END, 1, true, 'stop',
           CASE WHEN faulty THEN 'faulty' ELSE 'clean' END,
           CASE WHEN faulty THEN 'scheduled' ELSE 'no_fault' END,
           CASE WHEN faulty THEN jsonb_build_array(jsonb_build_object(
               'slug', CASE WHEN n <= 10 THEN 'rare' ELSE 'slug' || n % 7 END,
               'retries', true, 'start', 0, 'end', 20, 'evidence', 'No call did this.'
           )) END,
           'Where is order ' || n || '?', repeat('It is on its way. ', 10), '',
           CASE WHEN draw < 0.08 THEN 0.5 ELSE 0 END,
           CASE WHEN random() < 0.01 THEN 'right' END,
           CASE WHEN faulty OR draw < 0.28 THEN '{"calls": [{"name": "get_order"}]}'::jsonb END,
           now() - interval '30 days' * (1 - n::float / TURNS)
    FROM (SELECT n, random() AS draw FROM generate_series(1, TURNS) AS n) AS drawn,
         LATERAL (SELECT draw < 0.05 OR n <= 10 AS faulty) AS verdict
"""


@contextmanager
def console_of(cluster: Cluster, turns: int) -> Iterator[httpx.Client]:
    url = new_database(cluster, "retry")
    psql(cluster, url, _FILL.replace("TURNS", str(turns)))
    with (
        Server("serve", "retry", database_url=url, text_retention_days=60) as retry,
        Server("serve", "console", retry_address=retry.address) as console,
        httpx.Client(base_url=console.url, timeout=60, follow_redirects=True) as web,
    ):
        unfolded = "SELECT count(*) FROM retry.count_changes"
        wait_until(lambda: psql(cluster, url, unfolded) == "0", "the counts", seconds=300)
        psql(cluster, url, "VACUUM ANALYZE")
        yield web


def milliseconds(web: httpx.Client, address: str) -> float:
    start = time.perf_counter()
    web.get(address).raise_for_status()
    return (time.perf_counter() - start) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="not read")
    parser.add_argument("--turns", type=int, default=1_000_000)
    sizes = (10_000, parser.parse_args().turns)
    rows = []
    with throwaway_cluster() as cluster, ExitStack() as stack:
        consoles = [stack.enter_context(console_of(cluster, turns)) for turns in sizes]
        for name, address in _PAGES.items():
            rounds = [[milliseconds(web, address) for web in consoles] for _ in range(_ROUNDS)]
            small, large = map(statistics.median, zip(*rounds, strict=True))
            rows.append((name, f"{small:.0f}", f"{large:.0f}", f"{large / small:.2f}"))
    print_table(("Page", *(f"ms at {turns:,}" for turns in sizes), "Ratio"), rows)


if __name__ == "__main__":
    main()
