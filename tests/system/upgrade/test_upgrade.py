"""What any release wrote, this one must open. `record` makes the dumps."""

import gzip
import html
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from scripts.surface import RELEASES
from tests.support.calls import refused
from tests.support.databases import new_database, psql
from tests.support.processes import Server, trueloom, wait_until
from tests.system import turns
from tests.system.api import Api
from tests.system.records import DEPLOY_QUESTION, IN_SPACE, TURN, read_back
from tests.system.upgrade.record import MARK, migration_digests
from trueloom.type.v1.ticket_pb2 import RETRY_REASON_ERASED


@pytest.fixture(scope="module", params=sorted(RELEASES.iterdir()), ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def expected(release):
    return json.loads((release / "expected.json").read_text())


@pytest.fixture(scope="module")
def upgraded(cluster, release):
    """Today's services, on that release's database after `trueloom migrate`."""
    url, dump = new_database(cluster), gzip.decompress((release / "dump.sql.gz").read_bytes())
    restore = [cluster.bin / "psql", url, "-Xq", "-v", "ON_ERROR_STOP=1"]
    subprocess.run(restore, input=dump, stdout=subprocess.DEVNULL, check=True)
    migrated = trueloom("migrate", database_url=url)
    assert migrated.returncode == 0, migrated.stderr
    with Server("up", database_url=url, report_timeout_seconds=30, http_port=0) as suite:
        yield suite


@pytest.fixture(scope="module")
def api(upgraded):
    with Api.at(upgraded.address) as opened:
        yield opened


def known_to(old, new):
    """`new` without the fields that were added after `old` was recorded."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: known_to(old[key], new[key]) for key in old.keys() & new.keys()}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(known_to, old, new))
    return new


def test_a_released_migration_is_never_edited(expected):
    assert known_to(expected["migrations"], migration_digests()) == expected["migrations"], (
        "Add a migration instead. If this version is unreleased, run "
        "`python -m tests.system.upgrade.record`."
    )


def test_old_records_read_the_same_are_still_found_and_take_new_writes(api, expected):
    assert known_to(expected["reads"], read_back(api)) == expected["reads"]

    best = api.recall.SearchNotes(**IN_SPACE, query=DEPLOY_QUESTION).hits[0].note
    assert best.text == f"Deploys are on Tuesday, says {MARK}."
    fit = api.tailor.FitTurn(context=TURN | {"turn_id": "t2"}, user_message=f"{MARK} is late")
    assert [tool.name for tool in fit.tools] == ["track_parcel"]
    assert f"Ask {MARK} before refunding." in fit.stable_prompt

    turns.run_across_all_four(api, "after-the-upgrade")


def test_the_console_shows_every_old_turn_with_what_it_has(upgraded, api):
    with httpx.Client(base_url=upgraded.url, timeout=60) as web:
        assert "narration" in web.get("/review?show=all&reviewed=any").text
        for turn in api.retry.ListTurns().turns:
            key = {"conversation_id": turn.conversation_id, "turn_id": turn.turn_id}
            page = web.get("/turn", params=key).raise_for_status()
            assert turn.user_message in html.unescape(page.text)


def test_what_was_erased_stays_erased(api):
    late = api.retry.ReportTurn(context=turns.context("erased"), assessment={}, reply="Late.")
    assert late.decision.reason == RETRY_REASON_ERASED
    with refused("ERASED"):
        api.recall.CreateNote(**IN_SPACE, note={"text": "Late.", "source_id": "erased"})


def test_two_replicas_migrating_at_once_apply_each_step_once(cluster):
    url = new_database(cluster)
    waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted AND pid IN ({})".format(
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
    )
    session = [cluster.bin / "psql", url, "-XAtq"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ThreadPoolExecutor(2) as pool:
        # An uncommitted schema of the same name stalls both, until its rollback lets them go.
        with subprocess.Popen(session, **pipes) as obstacle:
            print("BEGIN; CREATE SCHEMA retry; SELECT 1;", file=obstacle.stdin, flush=True)
            obstacle.stdout.readline()
            replicas = [pool.submit(trueloom, "migrate", database_url=url) for _ in range(2)]
            wait_until(lambda: psql(cluster, url, waiting) == "2", "both to be under way")
        results = [replica.result() for replica in replicas]
    assert [result.returncode for result in results] == [0, 0], results
    output = "".join(result.stdout for result in results)
    for step in migration_digests():
        service, _, name = step.removesuffix(".sql").partition("/")
        assert sum(line.startswith(service) and name in line for line in output.splitlines()) == 1
