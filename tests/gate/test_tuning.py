"""A running gate picks up a changed rules file or detector."""

import pytest
from prometheus_client import REGISTRY

from tests.gate.detector.test_model import ALWAYS
from tests.gate.streaming import FINISH, deltas, hosted_gate, opened, rest_of, start, streamed
from tests.gate.team.test_rules import SHOP
from trueloom.gate.detector.model import as_json, default_detector
from trueloom.gate.v1 import gate_pb2
from trueloom.runtime.errors import StartupError

PROMISE = deltas("[[SHAPE: chat]] You will get a refund.")


@pytest.fixture(autouse=True)
def _looks_every_time(monkeypatch):
    monkeypatch.setattr("trueloom.gate.server.tuning._LOOK_EVERY_SECONDS", 0)


def mount(folder, name, text):
    """As Kubernetes updates a ConfigMap: a new folder, and a link that is swapped."""
    version = folder / f"..{len(list(folder.iterdir()))}"
    version.mkdir()
    (version / name).write_text(text)
    (folder / "..new").symlink_to(version.name)
    (folder / "..new").replace(folder / "..data")
    if not (folder / name).is_symlink():
        (folder / name).symlink_to(f"..data/{name}")
    return str(folder / name)


def slugs(verdict):
    return [finding.slug for finding in verdict.assessment.findings]


async def slugs_now(stub):
    return slugs((await streamed(stub, start(), PROMISE, FINISH))[1])


def stale(file):
    return REGISTRY.get_sample_value("trueloom_gate_tuning_stale", {"file": file})


async def test_new_rules_apply_to_new_streams_and_broken_ones_to_none(tmp_path):
    async with hosted_gate(gate_rules=mount(tmp_path, "rules.toml", "")) as stub:
        begun = await opened(stub, start(), PROMISE)
        await begun.read()
        mount(tmp_path, "rules.toml", SHOP)
        assert await slugs_now(stub) == ["team.refund_promise"]
        listed = await stub.ListChecks(gate_pb2.ListChecksRequest())
        assert "team.refund_promise" in [check.slug for check in listed.checks]
        await begun.write(FINISH)
        assert slugs((await rest_of(begun))[1]) == []

        mount(tmp_path, "rules.toml", "[[rule")
        assert (await slugs_now(stub), stale("rules")) == (["team.refund_promise"], 1)
        mount(tmp_path, "rules.toml", "")
        assert (await slugs_now(stub), stale("rules")) == ([], 0)


async def test_so_does_a_new_detector(tmp_path):
    mount(tmp_path, "detector.json", as_json(default_detector()))
    async with hosted_gate(gate_detector=str(tmp_path)) as stub:
        assert await slugs_now(stub) == []
        mount(tmp_path, "detector.json", as_json(ALWAYS))
        assert await slugs_now(stub) == ["suspect_reply"]
        mount(tmp_path, "detector.json", as_json(ALWAYS)[:40])
        assert (await slugs_now(stub), stale("detector")) == (["suspect_reply"], 1)


async def test_a_broken_file_stops_the_start_and_is_named(tmp_path):
    with pytest.raises(StartupError, match=r"TRUELOOM_GATE_RULES: .*line 1: 'tool' is not"):
        async with hosted_gate(gate_rules=mount(tmp_path, "rules.toml", "[tool]")):
            pass
