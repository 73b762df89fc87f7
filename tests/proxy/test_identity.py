"""Whose conversation a request is, and what is kept of it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from tests.proxy.agent import ASK, FAILED, LIE, TRUTH, each_api, request
from trueloom.formats.tools import Api
from trueloom.type.v1.ticket_pb2 import TICKET_STATE_COMPLETED

CHAT = Api.CHAT


@each_api
def test_a_conversation_is_told_by_the_key_the_user_and_the_opening(proxy, provider, api):
    ours, theirs = provider.script(*["Hello."] * 4), provider.script("Hello.")
    user = {"metadata": {"user_id": "lee"}} if api is Api.ANTHROPIC else {"user": "lee"}

    def conversation(script, *steps, **fields):
        got = proxy.ask(script, api, request(api, *steps, **fields), stream=False)
        return got.response.headers["trueloom-conversation"]

    first = conversation(ours)
    assert conversation(ours, FAILED) == first
    others = {conversation(theirs), conversation(ours, **user), conversation(ours, ask="Hi")}
    assert len(others | {first}) == 4


def test_two_people_with_one_opening_share_a_cap_and_do_not_cancel_each_other(
    proxy, provider, ledger
):
    retrying, other_is_done = threading.Event(), threading.Event()

    def slowly(_):
        retrying.set()
        other_is_done.wait(60)
        return TRUTH

    script, body = provider.script(LIE, slowly, LIE, "It failed.", LIE), request(CHAT, FAILED)
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(proxy.ask, script, CHAT, body)
        retrying.wait(60)
        second = proxy.ask(script, CHAT, body)
        other_is_done.set()
        first = asking.result()

    assert (first.text, second.text) == (TRUTH, "It failed.")
    assert [ticket.state for ticket in ledger.ListTickets().tickets] == [TICKET_STATE_COMPLETED] * 2
    assert proxy.ask(script, CHAT, body).text == LIE


def test_a_private_turn_is_retried_and_leaves_no_text(proxy, provider, ledger):
    got = proxy.ask(provider.script(LIE, TRUTH), CHAT, request(CHAT, FAILED), private="True")
    turns = ledger.ListTurns(with_activity=True).turns

    assert (got.text, [turn.private for turn in turns]) == (TRUTH, [True, True])
    assert not any(words in str(turns) for words in (ASK, "Dana", "refused"))


@pytest.mark.parametrize(
    ("header", "said"),
    [
        ({"privat": "true"}, "the header trueloom-privat is none of Trueloom-Key, "),
        ({"private": "maybe"}, "Trueloom-Private must be true or false"),
        ({"mode": "strict"}, "Trueloom-Mode must be one of live, guarded, buffered, shadow"),
        ({"conversation": "c" * 300}, "Trueloom-Conversation: 300 bytes is past the limit of 256"),
    ],
)
def test_a_bad_header_is_refused_before_the_provider_is_asked(proxy, provider, header, said):
    script = provider.script("Hello.")
    with pytest.raises(openai.BadRequestError, match=said):
        proxy.ask(script, CHAT, request(CHAT), **header)
    assert script.requests == []


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_an_id_may_be_in_any_script(proxy, provider, ledger, encoding):
    script = provider.script("Hello.")
    with proxy.post(script, CHAT, request(CHAT), conversation="Zoë".encode(encoding)) as response:
        response.read()

    assert ledger.turn(response.headers["trueloom-turn"], "Zoë").reply == "Hello."
