"""Runs the client's page as one program, against a scripted provider."""

import ast

from tests.client.provider import Response, provider
from tests.docs.snippets import snippets

RESPONSES = (
    Response("[[SHAPE: blocked]] I don't have access to your orders."),
    Response("[[SHAPE: chat]] One. "),
    Response(calls={"a": ("get_order", {"number": 7})}),
    Response("[[SHAPE: report]] It has shipped. "),
    Response("[[SHAPE: report]] Order 7 has shipped."),
)


async def test_the_snippets_run(suite, tenant, monkeypatch, capsys):
    names = {}
    with provider(*RESPONSES) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "test")
        monkeypatch.setenv("TRUELOOM_SERVER", suite.address)
        monkeypatch.setenv("TRUELOOM_KEY", tenant.key())
        for snippet in snippets("docs/client.md"):
            code = compile(snippet.code, snippet.place, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            await eval(code, names)
        await names["loom"].close()
    assert capsys.readouterr().out == "One. It has shipped. Order 7 has shipped."
