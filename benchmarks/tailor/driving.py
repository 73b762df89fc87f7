"""Drives a tailor server, and semantic-router, with rows of the data files."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import grpc

from benchmarks.harness import run_peer, serving
from trueloom.search.encoder import files_named
from trueloom.search.lexical import spell_out
from trueloom.search.settings import EmbedderSettings
from trueloom.tailor.v1 import catalogue_pb2, rules_pb2, turn_pb2
from trueloom.tailor.v1.tailor_pb2_grpc import TailorServiceStub

Rows = Sequence[dict[str, Any]]

_TENANTS = 16


class Tenant:
    def __init__(self, stub: TailorServiceStub, key: str, server_pid: int) -> None:
        self.stub, self.metadata = stub, (("authorization", f"Bearer {key}"),)
        self.server_pid = server_pid

    def load(self, tools: Rows = (), examples: Rows = (), rules: Rows = ()) -> "Tenant":
        stub, metadata = self.stub, self.metadata
        definitions = [json.dumps(tool) for tool in tools]
        stub.ImportTools(
            catalogue_pb2.ImportToolsRequest(definitions=definitions), metadata=metadata
        )
        examples = [{"message": row["message"], "tools": row["tools"]} for row in examples]
        stub.ImportExamples(
            catalogue_pb2.ImportExamplesRequest(examples=examples), metadata=metadata
        )
        stub.ImportRules(rules_pb2.ImportRulesRequest(rules=rules), metadata=metadata)
        return self

    def fit(self, message: str, **fields: Any) -> turn_pb2.FitTurnResponse:
        request = turn_pb2.FitTurnRequest(user_message=message, **fields)
        response = self.stub.FitTurn(request, metadata=self.metadata)
        assert not response.skipped, "a degraded answer would measure something else"
        return response

    def tools_for(self, rows: Rows, **fields: Any) -> list[list[str]]:
        return [best_first(self.fit(row["message"], **fields)) for row in rows]

    def rules_for(self, rows: Rows) -> list[list[str]]:
        return [[each.rule.id for each in self.fit(row["message"]).sermon] for row in rows]


def best_first(response: turn_pb2.FitTurnResponse) -> list[str]:
    return [tool.name for tool in sorted(response.tools, key=lambda tool: tool.rank)]


@contextmanager
def tailor(**settings: object) -> Iterator[Callable[[], Tenant]]:
    """A server of its own. Yields a function that gives an empty tenant."""
    keys = [f"benchmark-key-number-{number}" for number in range(_TENANTS)]
    entries = ",".join(f"tenant{number}:admin:{key}" for number, key in enumerate(keys))
    with (
        serving("tailor", keys=entries, **settings) as server,
        grpc.insecure_channel(server.address) as channel,
    ):
        unused = iter(keys)
        yield lambda: Tenant(TailorServiceStub(channel), next(unused), server.process.pid)


def semantic_router(
    tools: Rows, example_sets: Sequence[Rows], messages: Sequence[str], **options: object
) -> list[Rows]:
    """For each set of examples, the peer's answer to each message."""
    files = files_named(EmbedderSettings().embedder)
    request = {
        "tokenizer": str(files.tokenizer),
        "weights": str(files.weights),
        "routers": [_utterances(tools, examples) for examples in example_sets],
        "messages": messages,
        "options": options,
    }
    return run_peer("semantic-router", Path(__file__).with_name("semantic_router_peer.py"), request)


def _utterances(tools: Rows, examples: Rows) -> dict[str, list[str]]:
    routes = {t["name"]: [f"{spell_out(t['name'])}: {t['description']}"] for t in tools}
    for example in examples:
        for name in example["tools"]:
            routes[name].append(example["message"])
    return routes


def recall(found: Sequence[Sequence[str]], rows: Rows, at: int = 5, key: str = "tools") -> float:
    """Of the rows with a label, the share with a right answer among the first `at`."""
    hits = [
        bool(set(f[:at]) & set(row[key])) for f, row in zip(found, rows, strict=True) if row[key]
    ]
    return sum(hits) / len(hits)


def wrongly_given(found: Sequence[Sequence[str]], rows: Rows, key: str = "tools") -> float:
    """Of the rows that need nothing, the share that got something."""
    given = [bool(f) for f, row in zip(found, rows, strict=True) if not row[key]]
    return sum(given) / len(given)
