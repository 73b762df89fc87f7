import pytest
from pydantic import ValidationError

from trueloom.gate import Check, Policy
from trueloom.gate.server.settings import GateSettings
from trueloom.runtime.errors import StartupError

OWN = Check("acme.pii", lambda _: ())
UNDOTTED = Check("pii", lambda _: ())


def test_own_checks_and_policy_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("TRUELOOM_GATE_CHECKS", "tests.gate.test_settings:OWN")
    monkeypatch.setenv("TRUELOOM_GATE_POLICY", " off_spec=RETRY, acme.pii = record,")
    settings = GateSettings()
    assert settings.installed_checks()[-1] is OWN
    assert settings.gate_policy == {"off_spec": Policy.RETRY, "acme.pii": Policy.RECORD}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"gate_checks": "nowhere:CHECK"}, "cannot import nowhere:CHECK"),
        ({"gate_checks": "json:loads"}, "is not a trueloom.gate.Check"),
        ({"gate_checks": "tests.gate.test_settings:UNDOTTED"}, "with a dot"),
        ({"gate_checks": ("tests.gate.test_settings:OWN",) * 2}, "two checks"),
        ({"gate_policy": "naration=off"}, "no check has the slug 'naration'"),
    ],
)
def test_a_mistake_stops_the_start_and_is_named(settings, cause):
    with pytest.raises(StartupError, match=cause):
        GateSettings(**settings).installed_checks()


def test_an_unknown_policy_is_refused():
    with pytest.raises(ValidationError, match="'retry', 'record' or 'off'"):
        GateSettings(gate_policy="off_spec=never")
