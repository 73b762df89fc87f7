"""How often tailor finds the right tool and the right rule, beside semantic-router."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.harness import print_table, read_jsonl
from benchmarks.tailor.driving import Rows, Tenant, recall, semantic_router, tailor, wrongly_given

WRITTEN = Path(__file__).with_name("written")
_HEADER = ("recall@1", "recall@5", "no-tool messages given tools")


def toole(data: Path, new_tenant: Callable[[], Tenant], *, with_peer: bool) -> None:
    tools, examples, queries = (
        read_jsonl(data / f"toole/{name}.jsonl") for name in ("tools", "examples", "queries")
    )
    table, rankings = [], []
    for label, taught in (("no examples", []), ("examples", examples)):
        tenant = new_tenant().load(tools, taught)
        rankings.append(tenant.tools_for(queries, no_abstain=True))
        table.append(_scores(f"tailor, {label}, never abstaining", rankings[-1], queries))
        table.append(_scores(f"tailor, {label}, defaults", tenant.tools_for(queries), queries))
    if with_peer:
        table += _peer_scores(tools, examples, queries)
    print_table(("ToolE", *_HEADER), table)

    half = {tool["name"] for tool in tools[::2]}
    tenant = new_tenant().load(tools, [row for row in examples if half.issuperset(row["tools"])])
    found = tenant.tools_for(queries, no_abstain=True)
    table = []
    for label, names in (("with", half), ("without", {tool["name"] for tool in tools} - half)):
        theirs = [{"tools": names.intersection(row["tools"])} for row in queries]
        table.append((label, *(f"{recall(f, theirs, 1):.3f}" for f in (rankings[0], found))))
    print_table(("Tools ... examples", "recall@1, none has any", "recall@1, half have"), table)


def _peer_scores(tools: Rows, examples: Rows, queries: Rows) -> list[tuple[str, ...]]:
    """Its defaults read five utterances, too few to name five tools, so it gets fifty."""
    messages = [row["message"] for row in queries]
    runs = semantic_router(tools, [[], examples], messages, top_k=50, aggregation="max")
    table = []
    for label, answers in zip(("no examples", "examples"), runs, strict=True):
        found = [answer["tools"] for answer in answers]
        table.append(_scores(f"semantic-router, {label}, never abstaining", found, queries))
        needless = [a["score"] for a, row in zip(answers, queries, strict=True) if not row["tools"]]
        floor = np.quantile(needless, 0.9)
        found = [answer["tools"] if answer["score"] > floor else [] for answer in answers]
        table.append(_scores(f"semantic-router, {label}, cut at 10% in hindsight", found, queries))
    return table


def other_catalogues(data: Path, new_tenant: Callable[[], Tenant], small_talk: Rows) -> None:
    table = []
    for label, tools, queries in (
        ("LiveMCPBench", data / "mcp/tools.jsonl", "mcp-queries"),
        ("GitHub MCP", data / "mcp/github-tools.jsonl", "github-queries"),
        ("office", WRITTEN / "office-tools.jsonl", "office-queries"),
    ):
        catalogue, asked = read_jsonl(tools), read_jsonl(WRITTEN / f"{queries}.jsonl")
        found = new_tenant().load(catalogue).tools_for(rows := [*asked, *small_talk])
        table.append(_scores(f"{label}: {len(catalogue)} tools, {len(asked)} queries", found, rows))
    print_table(("No examples, defaults", "recall@1", "recall@5", "small talk given tools"), table)


def rule_books(data: Path, new_tenant: Callable[[], Tenant], small_talk: Rows) -> None:
    table = []
    for label, rules, queries in (
        ("ShARC", data / "sharc/rules.jsonl", data / "sharc/queries.jsonl"),
        ("shop", WRITTEN / "shop-rules.jsonl", WRITTEN / "shop-queries.jsonl"),
    ):
        book, asked = read_jsonl(rules), read_jsonl(queries)
        rows = [*asked, *({**row, "rules": []} for row in small_talk)]
        found = new_tenant().load(rules=book).rules_for(rows)
        shares = recall(found, rows, 3, "rules"), wrongly_given(found, rows, "rules")
        name = f"{label}: {len(book)} rules, {len(asked)} queries"
        table.append((name, *(f"{share:.3f}" for share in shares)))
    print_table(("Rule book", "right rule in the sermon", "small talk given a sermon"), table)


def _scores(label: str, found: Sequence[Sequence[str]], rows: Rows) -> tuple[str, ...]:
    shares = recall(found, rows, 1), recall(found, rows), wrongly_given(found, rows)
    return label, *(f"{share:.3f}" for share in shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    data, small_talk = arguments.data / "tailor", read_jsonl(WRITTEN / "small-talk.jsonl")
    with tailor() as new_tenant:
        rule_books(data, new_tenant, small_talk)
        other_catalogues(data, new_tenant, small_talk)
        toole(data, new_tenant, with_peer=not arguments.no_peer)


if __name__ == "__main__":
    main()
