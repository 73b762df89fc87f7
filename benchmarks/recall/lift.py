"""Does teaching the playbook pay? A cold pass, a judge picks the best answers, then a warm pass.

Half of the questions are taught, and the halves change places in a second copy of the notes, so
that each question is measured once as taught and once as untaught.
"""

import argparse
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean
from typing import Any

import httpx

from benchmarks.harness import print_table, read_jsonl
from benchmarks.recall.driver import Recall, Rows, fresh_recall, read_locomo
from trueloom.recall.v1.note_pb2 import Note

Judge = Callable[[dict[str, Any], Sequence[Note]], list[str]]
"""The ids of the notes that answer a question, best first."""


@dataclass(frozen=True)
class Model:
    """An OpenAI-compatible chat model. OPENAI_API_KEY is sent if it is set."""

    url: str
    name: str

    def judge(self, question: dict[str, Any], notes: Sequence[Note]) -> list[str]:
        listed = "\n".join(
            f"{n}. ({note.author}, {note.time.ToDatetime().date()}) {note.text}"
            for n, note in enumerate(notes, 1)
        )
        task = "Reply with only the number of the note that answers it best, or 0 if none does."
        number = re.search(
            r"\d+", self._ask(f"{listed}\n\nQuestion: {question['question']}\n{task}")
        )
        picked = int(number[0]) if number else 0
        return [notes[picked - 1].source_id] if 0 < picked <= len(notes) else []

    def paraphrase(self, question: str) -> str:
        return self._ask(f"Ask this in other words. Reply with only the question.\n\n{question}")

    def _ask(self, prompt: str) -> str:
        key = os.environ.get("OPENAI_API_KEY")
        response = httpx.post(
            f"{self.url.rstrip('/')}/chat/completions",
            json={"model": self.name, "messages": [{"role": "user", "content": prompt}]},
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=120,
        )
        return str(response.raise_for_status().json()["choices"][0]["message"]["content"]).strip()


def by_labels(question: dict[str, Any], notes: Sequence[Note]) -> list[str]:
    return [note.source_id for note in notes if note.source_id in map(str, question["evidence"])]


@dataclass
class Tally:
    """One entry for each question that a measure applies to."""

    discovery: list[bool] = field(default_factory=list)
    lift: list[bool] = field(default_factory=list)
    paraphrase_lift: list[bool] = field(default_factory=list)
    harm: list[int] = field(default_factory=list)


def measure(
    recall: Recall, notes: Rows, questions: Rows, judge: Judge, paraphrases: dict[Any, str]
) -> Tally:
    def copy(half: int, row: dict[str, Any]) -> str:
        return f"{half}:{row['space']}"

    def first(half: int, question: dict[str, Any], text: str) -> str:
        return "".join(recall.ids(copy(half, question), text)[:1])

    for half in (0, 1):
        recall.store([note | {"space": copy(half, note)} for note in notes])
    cold = [recall.search(copy(0, q), q["question"]) for q in questions]
    right = [judge(question, found) for question, found in zip(questions, cold, strict=True)]
    cold_paraphrases = {
        n: first(0, q, paraphrases[q["id"]])
        for n, q in enumerate(questions)
        if q["id"] in paraphrases
    }
    # Halves alternate in pairs, so that a set of paraphrases for every other question spans both.
    for n, question in enumerate(questions):
        if right[n]:
            recall.teach(copy(n // 2 % 2, question), question["question"], right[n][0])

    tally = Tally()
    for n, question in enumerate(questions):
        taught, text = n // 2 % 2, question["question"]
        was_right = bool(cold[n]) and cold[n][0].source_id in right[n]
        tally.discovery.append(bool(right[n]) and not was_right)
        tally.harm.append(was_right - (first(1 - taught, question, text) in right[n]))
        if tally.discovery[-1]:
            tally.lift.append(first(taught, question, text) == right[n][0])
        if right[n] and cold_paraphrases.get(n, right[n][0]) != right[n][0]:
            warm = first(taught, question, paraphrases[question["id"]])
            tally.paraphrase_lift.append(warm == right[n][0])
    return tally


def report(tally: Tally) -> None:
    measures = (
        ("discovery rate: the best answer was found, but not first", tally.discovery),
        ("lift: it is first once taught", tally.lift),
        ("paraphrase lift: it is first for a paraphrase that missed it", tally.paraphrase_lift),
        ("harm: top-1 lost by untaught questions", tally.harm),
    )
    rows = [(name, f"{mean(v):.1%}" if v else "-", len(v)) for name, v in measures]
    print_table(["measure", "share", "of questions"], rows)
    if tally.lift:
        lift = mean(tally.lift)
        print(
            "The loop", "closes." if lift >= 0.5 else "is open." if lift < 0.2 else "partly closes."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="for LoCoMo; or give --notes and --questions")
    parser.add_argument(
        "--notes", type=Path, help="JSON Lines: space, id, text, speaker, at, thread"
    )
    parser.add_argument("--questions", type=Path, help="JSON Lines: id, space, question, evidence")
    parser.add_argument("--paraphrases", type=Path, help="JSON Lines: a question's id, paraphrase")
    parser.add_argument("--model-url", help="judges and paraphrases where no file does")
    parser.add_argument("--model", default="", help="the model's name at that URL")
    options = parser.parse_args()
    if options.notes and options.questions:
        notes, questions = read_jsonl(options.notes), read_jsonl(options.questions)
    elif options.data:
        notes, questions = read_locomo(options.data)
    else:
        parser.error("give --data, or --notes and --questions")
    model = Model(options.model_url, options.model) if options.model_url else None
    if all("evidence" in question for question in questions):
        judge: Judge = by_labels
    elif model:
        judge = model.judge
    else:
        parser.error("questions without `evidence` need --model-url")
    if options.paraphrases:
        paraphrases = {row["id"]: row["paraphrase"] for row in read_jsonl(options.paraphrases)}
    else:
        paraphrases = {q["id"]: model.paraphrase(q["question"]) for q in questions} if model else {}
    with fresh_recall() as recall:
        report(measure(recall, notes, questions, judge, paraphrases))


if __name__ == "__main__":
    main()
