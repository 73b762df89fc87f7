import pytest

from tests.retry.backend import Backend
from tests.support.processes import free_port, trueloom
from trueloom.runtime.channels import open_blocking_channel


@pytest.fixture
def retry(retry_server, tenant):
    def run(*arguments, role="admin"):
        return trueloom("retry", *arguments, "--server", retry_server.address, key=tenant.key(role))

    return run


def test_stats_show_whether_retries_helped(retry, retry_server, tenant):
    assert "No replies were reported" in retry("stats").stdout
    with open_blocking_channel(retry_server.address) as channel:
        backend = Backend(channel, tenant)
        backend.answer(backend.begin(backend.grant()))

    [stats] = retry("stats", "--json", role="backend").rows()
    replies = {"replies": 1, "flagged": 0, "sentinel_followed": 1}
    retries = {"retries": 1, "rescued": 1}
    first_release = {
        "models": [
            {"model": "large", "faulty": 0} | replies,
            {"model": "small", "faulty": 1} | replies,
        ],
        "slugs": [
            {"slug": "operator_deflection", "findings": 1, "reviewed": 0, "correct": 0} | retries
        ],
        "pairs": [{"first_model": "small", "retry_model": "large"} | retries],
        "decisions": [{"reason": "no_fault", "replies": 1}, {"reason": "scheduled", "replies": 1}],
    }
    for name, rows in first_release.items():
        assert [now | row for row, now in zip(rows, stats[name], strict=True)] == stats[name]
    today = stats["trend"][0]
    assert today["start_time"].endswith("T00:00:00Z")
    assert (today["mended"], today["faulty_by_model"]) == (1, {"small": 1})
    shown = " ".join(retry("stats").stdout.split())
    assert "small large 1 1 (100%)" in shown and "00:00 2 1 (50%) 0 1 0" in shown


def test_an_operator_sets_models_and_the_kill_switch_without_code(retry):
    models = ["--model", "gpt-4o,cost=2.5", "--model", "llama3:8b,private"]
    [policy] = retry("policy", *models, "--no-auto-retry", "--json").rows()

    assert policy == {
        "models": [
            {"name": "gpt-4o", "cost": 2.5, "fit_for_private": False},
            {"name": "llama3:8b", "cost": 0, "fit_for_private": True},
        ],
        "auto_retry": False,
        "cap": 2,
        "retry_after_writes": False,
        "cost_weight": 0,
        "text_retention_days": 30,
        "verdict_retention_days": 400,
    }
    shown = " ".join(retry("policy", "--reset", "models").stdout.split())
    assert "auto_retry False" in shown
    assert "No models are listed" in shown


@pytest.mark.parametrize(
    ("arguments", "role", "cause"),
    [
        (["--model", "a,b"], "admin", "'b' is neither cost=NUMBER nor private"),
        (["--reset", "caps"], "admin", "no field 'caps'"),
        (["--cap", "1"], "backend", "needs an admin key"),
    ],
)
def test_a_bad_change_of_policy_says_why(retry, arguments, role, cause):
    result = retry("policy", *arguments, role=role)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


def test_with_no_server_the_exit_status_is_3():
    assert trueloom("retry", "stats", "--server", f"127.0.0.1:{free_port()}").returncode == 3
