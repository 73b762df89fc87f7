"""Whether ten times the text, or ten times the calls, cost ten times the CPU."""

import argparse
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.harness import print_table
from trueloom.gate import Gate, Mode, Policy, Start, Tool, ToolCall

# An opening, and what is repeated after it. `{n}` keeps the repeats out of any cache.
REPLIES = {
    "Sentences": ("", "The job numbered {n} ran, and I have not changed its schedule. "),
    "One endless sentence": ("", "and then job {n} ran while I was looking at it, "),
    "A run of brackets": ("", "["),
    "A run of backticks": ("", "`"),
    "Blank space": ("", " \n"),
    "Markers": ("", "[[SHAPE: report]] {n} "),
    "An unclosed UNDERSTANDING": ('[[UNDERSTANDING: {"a": "', "note {n} "),
    "UNDERSTANDING, opened again and again": ("", '[[UNDERSTANDING: {{"a{n}": '),
    "UNDERSTANDING with bad quotes": ("", '[[UNDERSTANDING: {{"a{n}}}]] '),
    "An unclosed <think>": ("<think>", "step {n} </thin "),
    "An unclosed code fence": ("```\n", "x = [[{n}]]\n"),
}
START_TOOLS = (Tool("search_code"), Tool("read_file"), Tool("calendar_delete_event"))


def cpu_seconds(opening: str, unit: str, length: int, mode: Mode, salt: int) -> float:
    count = length // len(unit.format(n=""))
    text = (opening + "".join(unit.format(n=salt + n) for n in range(count + 1)))[:length]
    deltas = [text[at : at + 4] for at in range(0, len(text), 4)]
    began = time.process_time()
    gate = Gate(Start(user_message="What ran?", tools=START_TOOLS, mode=mode))
    for delta in deltas:
        gate.feed(delta)
    gate.finish()
    gate.decide(retry_granted=True)
    return time.process_time() - began


def cpu_seconds_of_calls(opening: str, count: int, start: Start) -> float:
    began = time.process_time()
    gate = Gate(start)
    gate.feed(opening)
    for n in range(count):
        gate.feed(f"[[SHAPE: report]] I have read job {n - 1}. Now for the next. ")
        gate.tool_call(ToolCall("read_file", f'{{"path": "jobs/{n}.toml"}}', id=str(n)))
        gate.tool_result(str(n), f"job = {n}")
    gate.finish()
    gate.decide(retry_granted=True)
    return time.process_time() - began


def calls_table() -> None:
    start = Start(user_message="What ran?", tools=START_TOOLS)
    starts = {mode.title(): replace(start, mode=mode) for mode in Mode}
    starts["Live, under block"] = replace(start, policy={"unbacked_claim": Policy.BLOCK})
    rows = []
    for name, start in starts.items():
        row = [name]
        for opening in ("", "[[SHAPE: report]] I have deleted the event. "):
            short, long = (
                min(cpu_seconds_of_calls(opening, count, start) for _ in range(rounds))
                for count, rounds in ((200, 3), (2_000, 2))
            )
            row += [f"{long * 1e3:,.0f}", f"{long / short:.1f}"]
        rows.append(row)
    print("2,000 calls against 200, with two sentences before each.\n")
    print_table(("Mode", "Clean (ms)", "Ratio", "After a false claim (ms)", "Ratio"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="Not read: the replies are generated.")
    parser.add_argument("--length", type=int, default=20_000, help="Of the shorter reply.")
    length = parser.parse_args().length

    rows = []
    for name, (opening, unit) in REPLIES.items():
        row = [name]
        for mode in (Mode.LIVE, Mode.GUARDED):
            short, long = (
                min(cpu_seconds(opening, unit, size, mode, salt * 10**6) for salt in salts)
                for size, salts in ((length, (1, 2, 3)), (10 * length, (4, 5)))
            )
            row += [f"{long * 1e3:,.0f}", f"{long / short:.1f}"]
        rows.append(row)
    print(f"{10 * length:,} characters against {length:,}, in deltas of four, every check on.\n")
    print_table(("Reply", "Live (ms)", "Ratio", "Guarded (ms)", "Ratio"), rows)
    calls_table()


if __name__ == "__main__":
    main()
