"""How often search finds the evidence, beside BM25, plain cosine and mem0."""

import argparse
import functools
import random
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.harness import print_table, read_jsonl
from benchmarks.recall.driver import Recall, Rows, fresh_recall, model_files, read_locomo, run_mem0
from trueloom.search.encoder import Encoder
from trueloom.search.lexical import Bm25, terms

SearchResult = Sequence[Sequence[str]]


def baselines(notes: Rows, questions: Rows) -> dict[str, SearchResult]:
    """Both see each note with its speaker, which helps them."""
    encode = functools.cache(Encoder(model_files()).encode)
    found: dict[str, list[list[str]]] = {"BM25": [], "cosine": []}

    @functools.cache
    def indexed(space: str) -> tuple[Rows, Bm25, np.ndarray]:
        rows = [note for note in notes if note["space"] == space]
        texts = [f"{r['speaker']}: {r['text']}" if "speaker" in r else r["text"] for r in rows]
        return rows, Bm25(map(terms, texts)), np.array([encode(text) for text in texts])

    for question in questions:
        (rows, bm25, vectors), text = indexed(question["space"]), question["question"]
        for name, scores in (
            ("BM25", bm25.scores(terms(text))),
            ("cosine", vectors @ encode(text)),
        ):
            found[name].append([rows[row]["id"] for row in np.argsort(-scores)[:10]])
    return dict(found)


def top_one(questions: Rows, found: SearchResult) -> float:
    return mean(
        bool({*ids[:1]} & {*q["evidence"]}) for q, ids in zip(questions, found, strict=True)
    )


def conversations(recall: Recall, data: Path, with_mem0: bool) -> None:
    notes, questions = read_locomo(data)
    recall.store(notes)
    results = {"Trueloom": [recall.ids(q["space"], q["question"]) for q in questions]}
    results |= baselines(notes, questions)
    if with_mem0:
        results["mem0"], _ = run_mem0(notes, questions)

    def evidence_recall(found: SearchResult) -> float:
        pairs = zip(questions, found, strict=True)
        return mean(len({*ids} & {*q["evidence"]}) / len({*q["evidence"]}) for q, ids in pairs)

    print_table(
        [f"LoCoMo, {len(questions)} questions", "evidence recall@10", "top-1"],
        [
            (n, f"{evidence_recall(f):.3f}", f"{top_one(questions, f):.3f}")
            for n, f in results.items()
        ],
    )


def unrelated_notes(recall: Recall, data: Path) -> None:
    """Shuffled customer messages. A hit is one with the same intent as the question."""
    rows = read_jsonl(data / "recall/banking77.jsonl")
    random.Random(0).shuffle(rows)
    stored, asked = rows[:1000], rows[1000:1400]
    notes = [{"space": "alone", "id": str(n), "text": r["text"]} for n, r in enumerate(stored)]
    questions = [
        {
            "space": "alone",
            "question": row["text"],
            "evidence": [str(n) for n, note in enumerate(stored) if note["group"] == row["group"]],
        }
        for row in asked
    ]
    recall.store(notes)
    recall.store(
        [note | {"space": "threaded", "thread": str(n // 20)} for n, note in enumerate(notes)]
    )
    results = {
        name: [recall.ids(space, question["question"]) for question in questions]
        for name, space in (("Trueloom", "alone"), ("Trueloom, in false threads of 20", "threaded"))
    } | baselines(notes, questions)

    def precision(found: SearchResult) -> float:
        return mean(
            len({*i} & {*q["evidence"]}) / 10 for q, i in zip(questions, found, strict=True)
        )

    print_table(
        [f"Banking77, {len(questions)} questions", "precision@10", "top-1"],
        [(n, f"{precision(f):.3f}", f"{top_one(questions, f):.3f}") for n, f in results.items()],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--no-peers", action="store_true", help="leave mem0 out")
    options = parser.parse_args()
    with fresh_recall() as recall:
        conversations(recall, options.data, not options.no_peers)
        unrelated_notes(recall, options.data)


if __name__ == "__main__":
    main()
