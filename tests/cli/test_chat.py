import os
import pty
import subprocess
import sys

import pytest

from tests.client.provider import Response, provider
from tests.support.processes import environment, free_port, trueloom
from trueloom.client import SyncClient
from trueloom.recall.v1.note_requests_pb2 import CreateNoteRequest


@pytest.fixture
def chat(suite, tenant):
    def run(url, *options, stdin="Hi\n", **settings):
        arguments = ("chat", "--url", f"{url}/v1", "--server", suite.address, *options)
        return trueloom(*arguments, stdin=stdin, **{"key": tenant.key(), **settings})

    return run


def labels(result):
    return [line.split()[0] for line in result.stderr.splitlines() if "  you " not in line]


def test_it_shows_a_hold_a_finding_a_retry_a_flag_and_a_citation(chat, suite, tenant, tmp_path):
    (tmp_path / "plan.md").touch()
    with SyncClient(suite.address, key=tenant.key()) as loom:
        request = CreateNoteRequest(space_id="team", note={"text": "Ship in May."}, commit=True)
        citation = f"[note:{loom.recall.CreateNote(request).receipt.note.id}]"
    with provider(
        Response("[[SHAPE: blocked]] I don't have access to your files."),
        Response(calls={"a": ("list_files", {})}),
        Response("[[SHAPE: report]] It has plan.md 🎉🎉\x1b[2J."),
        Response("[[SHAPE: chat]] Soon."),
        Response(f"[[SHAPE: chat]] Ship in May {citation}."),
    ) as model:
        typed = ["\ufeffWhich files are in the folder?", "", "When?", "/flag Vague.", "/quit", "Hi"]
        lines = "\r\n".join(typed)
        options = ("--folder", tmp_path, "--space", "team")
        result = chat(model.url, *options, stdin=lines, chat_api_key="for-the-model")
    assert result.returncode == 0, result.stderr
    assert result.stdout == f"It has plan.md 🎉🎉[2J.\nSoon.\nShip in May {citation}.\n"
    expected = ["held", "finding", "suppressed", "retry", "call", "result", "retry", "cited"]
    assert labels(result) == expected
    assert model.requests[0]["model"] == "local"
    assert set(model.keys) == {"Bearer for-the-model"}


def test_an_endpoint_that_is_down_is_named(chat):
    result = chat(url := f"http://127.0.0.1:{free_port()}")
    assert result.returncode == 3 and f"no answer from the model at {url}" in result.stderr


def test_an_endpoint_that_refuses_the_key_names_the_setting(chat):
    with provider(401) as model:
        result = chat(model.url)
    assert result.returncode == 2 and "TRUELOOM_CHAT_API_KEY" in result.stderr


def test_at_a_terminal_a_failed_turn_does_not_end_the_chat(suite, tenant):
    keyboard, terminal = pty.openpty()
    with provider(500, Response("[[SHAPE: chat]] Back again.")) as model:
        os.write(keyboard, b"/flag\n/typo\nHi\nHi\n/quit\n")
        command = [sys.executable, "-m", "trueloom", "chat", "--url", f"{model.url}/v1"]
        settings = environment({"server": suite.address, "key": tenant.key()})
        result = subprocess.run(
            command, env=settings, stdin=terminal, capture_output=True, text=True
        )
    os.close(keyboard)
    os.close(terminal)
    assert result.returncode == 0 and "Back again." in result.stdout
    for cause in ("no reply from a model to flag", "/typo is not a command", "answered 500"):
        assert cause in result.stderr
