"""The sentinel instruction, the sermon and the notes, for a team that asks for them."""

import grpc
import pytest

from tests.proxy.agent import FAILED, LIE, TRUTH, each_api, each_way, request
from tests.proxy.conftest import PATIENT, Door
from tests.proxy.wire import Call, Text
from tests.support.processes import Server
from trueloom.formats.tools import Api
from trueloom.recall.v1.note_requests_pb2 import BatchCreateNotesRequest
from trueloom.recall.v1.recall_pb2_grpc import RecallServiceStub
from trueloom.tailor.v1.rules_pb2 import ImportRulesRequest
from trueloom.tailor.v1.tailor_pb2_grpc import TailorServiceStub
from trueloom.type.v1.assessment_pb2 import SHAPE_REPORT

RULE = "Send an invoice for an order only to the address on file."
NOTE = "Dana wants each invoice as a PDF."
SYSTEM = "You are a billing agent."


@pytest.fixture(scope="module")
def server(loom, provider):
    settings = {"server": loom.address, "proxy_prompts": "sentinel, sermon", **PATIENT}
    with Server("serve", "proxy", "--upstream", f"{provider.url}/v1", **settings) as server:
        yield server


@pytest.fixture
def prompting(server, tenant):
    return Door(server, tenant.key("backend"))


@pytest.fixture
def taught(loom, tenant):
    rules = ImportRulesRequest(rules=[{"id": "a", "text": RULE, "status": "RULE_STATUS_ACTIVE"}])
    notes = BatchCreateNotesRequest(space_id="shop", notes=[{"text": NOTE}], commit=True)
    with grpc.insecure_channel(loom.address) as channel:
        TailorServiceStub(channel).ImportRules(rules, metadata=tenant.admin)
        RecallServiceStub(channel).BatchCreateNotes(notes, metadata=tenant.admin)


@each_api
def test_additions_only_lengthen_what_the_caller_sent(prompting, provider, taught, api):
    body, script = request(api, FAILED), provider.script(TRUTH)
    messages = list(body.get("messages") or body["input"])
    if api is Api.CHAT:
        body["messages"].insert(0, {"role": "system", "content": SYSTEM})
    else:
        body["system" if api is Api.ANTHROPIC else "instructions"] = SYSTEM
    prompting.ask(script, api, body, space="shop")

    [sent] = script.requests
    *history, added = sent.messages
    system = sent.body.get("system") or sent.body.get("instructions") or history.pop(0)["content"]
    assert system.startswith(f"{SYSTEM}\n\nOpen every reply with one marker")
    assert (history, sent.body["tools"]) == (messages, body["tools"])
    assert RULE in added["content"]
    assert NOTE in added["content"]


def test_anthropics_automatic_breakpoint_stays_before_the_addition(prompting, provider, taught):
    mark, script = {"type": "ephemeral"}, provider.script(TRUTH)
    prompting.ask(script, Api.ANTHROPIC, request(Api.ANTHROPIC, FAILED, cache_control=mark))

    [sent] = script.requests
    assert "cache_control" not in sent.body
    assert sent.messages[-2]["content"][-1]["cache_control"] == mark


@each_api
@each_way
def test_the_marker_is_stripped_and_a_think_block_is_not(prompting, provider, ledger, api, stream):
    thought, text = "<think>Hm.</think>\n", "It failed. Try `again`"
    script = provider.script(Text(list(f"{thought}[[SHAPE: report]] {text}")))
    got = prompting.ask(script, api, request(api, FAILED), stream=stream)

    assert got.texts == [thought + text]
    assert got.streamed_text == (thought + text if stream else "")
    assert "SHAPE" not in got.response.text
    assert ledger.turn_of(got).assessment.shape == SHAPE_REPORT


@each_api
@each_way
def test_a_marker_alone_before_a_call_leaves_no_empty_block(prompting, provider, api, stream):
    call = Call("call_1", "get_order", {"order": "4417"})
    script = provider.script(["[[SHAPE: report]]", call])
    got = prompting.ask(script, api, request(api), stream=stream)

    assert (got.texts, got.calls) == ([""] if api is Api.CHAT else [], [call])


@each_api
def test_a_retry_is_stripped_too(prompting, provider, api):
    script = provider.script(f"[[SHAPE: result]] {LIE}", f"[[SHAPE: blocked]] {TRUTH}")
    got = prompting.ask(script, api, request(api, FAILED))

    assert (got.texts, got.streamed_text) == ([TRUTH], TRUTH)


def test_json_is_not_asked_for_a_marker(prompting, provider):
    script = provider.script('{"a": "[[SHAPE: chat]]"}')
    body = request(Api.CHAT, response_format={"type": "json_object"})
    got = prompting.ask(script, Api.CHAT, body, stream=False)

    assert (got.text, script.requests[0].body) == ('{"a": "[[SHAPE: chat]]"}', body)
