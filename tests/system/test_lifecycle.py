"""A real process under SIGTERM, overload and a change of keys."""

import queue
import signal
from contextlib import contextmanager

import grpc
import pytest

from tests.support.calls import refused
from tests.support.databases import new_database
from tests.support.processes import Server, free_port, wait_until
from tests.system import turns
from tests.system.api import Api, serving


@contextmanager
def open_stream(api, conversation="chat"):
    """A reply that has begun to show. Yields a function that finishes it and gives the verdict."""
    *opening, finish = turns.answer(turns.context(conversation))
    outbox = queue.SimpleQueue()
    for message in opening:
        outbox.put(message)
    responses = api.open("gate.StreamReply", iter(outbox.get, None))

    def finish_it():
        outbox.put(finish)
        return list(responses)[-1].verdict

    try:
        assert next(responses).release.text
        yield finish_it
    finally:
        outbox.put(None)


def admitted(api):
    try:
        return bool(api.gate.ListChecks().checks)
    except grpc.RpcError:
        return False


def test_sigterm_fails_readiness_then_finishes_open_streams_then_stops(cluster):
    probes = f"127.0.0.1:{(port := free_port())}"
    settings = {"health_port": port, "report_timeout_seconds": 30, "drain_timeout_seconds": 120}
    with (
        Server("serve", "retry", database_url=new_database(cluster, "retry")) as retry,
        Server("serve", "gate", retry_address=retry.address, **settings) as gate,
        Api.at(gate.address) as api,
        open_stream(api) as finish,
    ):
        assert serving(probes)
        gate.process.send_signal(signal.SIGTERM)
        wait_until(lambda: not serving(probes), "readiness to fail")
        wait_until(lambda: not admitted(api), "new calls to be turned away")
        assert serving(probes, "liveness")

        verdict = finish()
        assert (verdict.reply, verdict.recorded) == (turns.ANSWER, True)
        assert gate.process.wait(60) == 0


def test_calls_are_still_taken_during_the_drain_delay_and_a_second_signal_ends_it():
    with Server("serve", "gate", drain_delay_seconds=600) as gate, Api.at(gate.address) as api:
        gate.process.send_signal(signal.SIGTERM)
        wait_until(lambda: not serving(gate.address), "readiness to fail")
        assert admitted(api)
        gate.process.send_signal(signal.SIGTERM)
        assert gate.process.wait(60) == -signal.SIGTERM


def test_a_stream_that_outlasts_the_drain_fails_in_a_way_that_invites_a_replay():
    with (
        Server("serve", "gate", drain_timeout_seconds=0.1) as gate,
        Api.at(gate.address) as api,
        open_stream(api) as finish,
    ):
        gate.process.send_signal(signal.SIGTERM)
        assert gate.process.wait(60) == 0
        with pytest.raises(grpc.RpcError) as cut:
            finish()
        assert cut.value.code() == grpc.StatusCode.UNAVAILABLE


def test_a_full_gate_sheds_new_streams_but_stays_ready_and_keeps_the_open_one():
    with (
        Server("serve", "gate", max_streams=1) as gate,
        Api.at(gate.address) as api,
        open_stream(api) as finish,
    ):
        with refused("OVERLOADED"):
            turns.gated(api, turns.answer(turns.context("another")))
        assert serving(gate.address)
        assert finish().reply == turns.ANSWER
        assert gate.metric("grpc_server_handled_total", grpc_code="ResourceExhausted") == 1


def test_keys_rotate_without_a_restart_when_a_mounted_secret_changes(tmp_path):
    old, new = "the-key-of-last-year", "the-key-of-this-year"

    def mount(*keys):
        """As the kubelet does it: a new folder, and one rename of a link."""
        folder = tmp_path / "+".join(keys)
        folder.mkdir()
        (folder / "keys").write_text("\n".join(f"acme:backend:{key}" for key in keys))
        (tmp_path / "..next").symlink_to(folder)
        (tmp_path / "..next").replace(tmp_path / "..data")

    mount(old)
    (tmp_path / "keys").symlink_to("..data/keys")
    with Server("serve", "gate", keys_file=tmp_path / "keys") as gate, Api.at(gate.address) as api:
        with_old, with_new = (api.sending([("authorization", f"Bearer {k}")]) for k in (old, new))
        assert not admitted(with_new)
        mount(old, new)
        wait_until(lambda: admitted(with_new), "the new key")
        with open_stream(with_old) as finish:
            mount(new)
            wait_until(lambda: not admitted(with_old), "the old key to go")
            assert finish().reply == turns.ANSWER

        mount("too-short")
        wait_until(lambda: gate.metric("trueloom_keys_stale"), "the broken file to be noticed")
        assert admitted(with_new)
        assert old not in gate.output
