"""A real Prometheus scrapes a live suite, and runs every alert's and panel's query on it."""

import json
import re
from contextlib import suppress

import httpx
import pytest
import yaml

from tests.deploy.programs import ROOT, daemon, prometheus_program, run
from tests.support.processes import free_port, wait_until
from tests.support.tenants import new_tenant
from tests.system import turns
from tests.system.api import Api
from trueloom.runtime.rpc_metrics import CODE_NAMES

MONITORING = ROOT / "deploy/monitoring"
ALERTS = {
    rule["alert"]: rule
    for group in yaml.safe_load((MONITORING / "alerts.yaml").read_text())["groups"]
    for rule in group["rules"]
}
QUERIES = {name: rule["expr"] for name, rule in ALERTS.items()} | {
    f"{panel['title']} {target['refId']}": target["expr"]
    .replace("$namespace", ".*")
    .replace("$__rate_interval", "1m")
    for panel in json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    for target in panel.get("targets", ())
}

GROUPING = re.compile(r"\b(?:by|on|ignoring) \(([^)]*)\)")
# Once groupings are gone, a name that is not called and is no operator is a metric.
SELECTOR = re.compile(r"\b(?!(?:or|and|unless|group_left)\b)([a-z_]\w*)\b(?!\s*\()(\{[^}]*\})?")
MATCHER = re.compile(r'(\w+)(?:=~|!=|=)"([^"]*)"')


@pytest.fixture(scope="module")
def busy_suite(suite):
    with Api.at(suite.address, new_tenant().admin) as api:
        turns.run_across_all_four(api, "chat")
        api.gate.CheckReply(start=turns.start(turns.context("unmarked")), reply="Hello.")
    httpx.get(f"{suite.url}/v1/models")
    return suite


@pytest.fixture(scope="module")
def prometheus(busy_suite, tmp_path_factory):
    folder, address = tmp_path_factory.mktemp("prometheus"), f"127.0.0.1:{free_port()}"
    target = {"targets": [f"127.0.0.1:{busy_suite.metrics_port}"], "labels": {"namespace": "test"}}
    configuration = {
        "global": {"scrape_interval": "2s", "evaluation_interval": "1s"},
        "rule_files": [str(MONITORING / "alerts.yaml")],
        "scrape_configs": [{"job_name": "trueloom", "static_configs": [target]}],
    }
    (folder / "prometheus.yaml").write_text(yaml.safe_dump(configuration))
    command = [
        prometheus_program("prometheus"),
        f"--config.file={folder / 'prometheus.yaml'}",
        f"--storage.tsdb.path={folder / 'data'}",
        f"--web.listen-address={address}",
        f"--web.external-url=http://{address}",
    ]
    with (
        daemon(folder / "prometheus.log", *command) as check_alive,
        httpx.Client(base_url=f"http://{address}/api/v1", timeout=30, trust_env=False) as client,
    ):

        def scraped():
            check_alive()
            with suppress(httpx.HTTPError):
                return query(client, "count_over_time(trueloom_database_up[1m]) > 1")

        wait_until(scraped, "two scrapes")
        yield client


def query(prometheus, expression):
    response = prometheus.post("/query", data={"query": expression})
    assert response.status_code != httpx.codes.BAD_REQUEST, response.text
    return response.raise_for_status().json()["data"]["result"]


def unknown_names(prometheus, expression):
    """The metrics, labels and label values in a query that the live suite does not have."""
    unknown, labels = [], set()
    for metric, matchers in SELECTOR.findall(GROUPING.sub("", expression)):
        series = [each["metric"] for each in query(prometheus, metric)]
        unknown += [] if series else [metric]
        labels.update(*series)
        for label, pattern in MATCHER.findall(matchers):
            values = {each[label] for each in series if label in each}
            if label == "grpc_code":  # An error's series appears with the first such error.
                values |= set(CODE_NAMES.values())
            unknown += [
                f"{label}={wanted}"
                for wanted in pattern.split("|")
                if not any(re.fullmatch(wanted, value) for value in values)
            ]
    grouped = {label for group in GROUPING.findall(expression) for label in group.split(", ")}
    return unknown + sorted(grouped - labels)


@pytest.mark.tooling
@pytest.mark.parametrize("name", QUERIES)
def test_a_query_is_valid_and_names_only_what_exists(prometheus, name):
    query(prometheus, QUERIES[name])
    assert unknown_names(prometheus, QUERIES[name]) == []


@pytest.mark.tooling
def test_a_misspelt_metric_label_or_value_would_be_noticed(prometheus):
    typos = 'sum by (slugs) (trueloom_gate_verdicts_total{action="supress"}) / trueloom_verdicts'
    assert unknown_names(prometheus, typos) == ["action=supress", "trueloom_verdicts", "slugs"]


@pytest.mark.tooling
def test_prometheus_evaluates_every_alert_and_sees_the_suite_up(prometheus):
    groups = prometheus.get("/rules").json()["data"]["groups"]
    rules = {rule["name"]: rule for group in groups for rule in group["rules"]}
    assert {name: rule["health"] for name, rule in rules.items()} == dict.fromkeys(ALERTS, "ok")
    assert query(prometheus, ALERTS["TrueloomDown"]["expr"]) == []


@pytest.mark.tooling
def test_promtool_passes_the_metrics(busy_suite):
    run(prometheus_program("promtool"), "check", "metrics", stdin=busy_suite.scrape())


@pytest.mark.tooling
def test_promtool_passes_the_alerts_and_their_cases():
    promtool = prometheus_program("promtool")
    run(promtool, "check", "rules", "--lint-fatal", MONITORING / "alerts.yaml")
    run(promtool, "test", "rules", MONITORING / "alerts.test.yaml")


def test_every_alert_has_a_case_in_which_it_fires():
    cases = yaml.safe_load((MONITORING / "alerts.test.yaml").read_text())["tests"]
    checks = [check for case in cases for check in case["alert_rule_test"]]
    assert {check["alertname"] for check in checks if check["exp_alerts"]} == ALERTS.keys()


def test_the_runbook_has_an_entry_for_each_alert_and_no_other():
    entries = re.findall(r"^## (Trueloom\w+)$", (ROOT / "docs/runbook.md").read_text(), re.M)
    assert entries == list(ALERTS)
    for name, rule in ALERTS.items():
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{name.lower()}"


def test_the_metrics_that_the_operations_page_names_are_served(suite):
    served = re.findall(r"^# TYPE (trueloom_\w+)", suite.scrape(), re.M)
    named = re.findall(r"`(trueloom_\w+)`", (ROOT / "docs/operations.md").read_text())
    assert named
    assert set(named) <= set(served)
