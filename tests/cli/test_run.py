"""`up`, `serve` and `migrate`, as processes."""

import subprocess
import sys

import pytest

from tests.support.databases import new_database
from tests.support.processes import Server, environment, trueloom


def test_up_keeps_its_data_over_kill_9_and_turns_a_second_up_away(tmp_path):
    folder = tmp_path / "my data"
    with Server("up", "--data-dir", folder) as first:
        at_first = ("--server", first.address, "--space", "team")
        assert (
            trueloom("recall", "import", "-", *at_first, stdin="Lunch is at noon.").returncode == 0
        )

        same_folder = trueloom("up", "--data-dir", folder, "--port", 0)
        same_port = trueloom("up", "--data-dir", tmp_path / "other", "--port", first.port)
        for refused, remedy in ((same_folder, "--data-dir"), (same_port, "--port")):
            assert refused.returncode == 2
            assert remedy in refused.stderr
        assert "retry: up to date" in trueloom("migrate", "--data-dir", folder).stdout
        first.kill()

    with Server("up", "--data-dir", folder) as second:
        at_second = ("--server", second.address, "--space", "team")
        asked = trueloom("recall", "ask", *at_second, "--question", "When is lunch?")
        assert "Lunch is at noon." in asked.stdout
    assert second.process.returncode == 0


def test_the_call_that_up_prints_works(cluster):
    with Server("up", database_url=new_database(cluster), report_timeout_seconds=30) as suite:
        call = suite.output.partition("terminal:")[2].partition("Ctrl-C")[0]
        result = subprocess.run(
            call, shell=True, env=environment({}), capture_output=True, text=True
        )
    assert "capability_surrender" in result.stdout
    assert "suppress" in result.stdout


def test_serve_refuses_a_database_that_has_not_been_migrated(cluster):
    result = trueloom("serve", "retry", port=0, metrics_port=0, database_url=new_database(cluster))
    assert result.returncode == 2
    assert "trueloom migrate" in result.stderr


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"port": "http"}, "TRUELOOM_PORT: "), ({"port": 0}, "Set TRUELOOM_DATABASE_URL")],
)
def test_a_bad_or_missing_setting_is_named(settings, cause):
    result = trueloom("serve", "retry", metrics_port=0, **settings)
    assert result.returncode == 2
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_help_lists_every_command():
    result = subprocess.run([sys.executable, "-m", "trueloom", "--help"], capture_output=True)
    for command in ("up", "serve", "migrate", "demo", "chat", "gate", "retry", "tailor", "recall"):
        assert f" {command} " in result.stdout.decode()
