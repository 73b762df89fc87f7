"""Pipes messages.txt into `trueloom chat`, with a real suite and a real model behind it.

The conversation goes to stderr. The table is read from the ledger and the gate's metrics.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from subprocess import PIPE, STDOUT

from benchmarks.chat import llama
from benchmarks.harness import print_table, throwaway_cluster
from tests.support.databases import new_database
from tests.support.processes import Server, environment
from trueloom.client import SyncClient
from trueloom.recall.v1.note_requests_pb2 import BatchCreateNotesRequest
from trueloom.retry.v1.ledger_pb2 import ListTurnsRequest, Turn
from trueloom.tailor.v1.catalogue_pb2 import ImportToolsRequest
from trueloom.type.v1 import assessment_pb2

FILES = {
    "README.md": "The launch date is 14 March.",
    "config.toml": "port = 8080",
    "app.py": "# TODO: handle errors",
}
CATALOGUE = {
    "calendar_list_events": "Lists the events in the user's calendar.",
    "calendar_create_event": "Books a meeting in the user's calendar.",
    "send_email": "Sends an email.",
    "get_weather": "Gets the weather forecast for a city.",
    "refund_order": "Refunds an order.",
}
NOTES = ("The launch is on 14 March.", "Backups run every night at two.")

_SEARCHES = "trueloom_recall_search_seconds_count"
_FAIL_OPENS = "trueloom_gate_fail_opens_total"
_CAUSES = {
    "no_marker": "Failed open: no marker",
    "head_timeout": "Steps whose text waited out the head timeout",
    "retry_unavailable": "Failed open: no answer from retry",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--mode", default="live", choices=["live", "guarded", "buffered"])
    parser.add_argument("--lines", type=int, help="Stop after this many lines.")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    lines = (llama.HERE / "messages.txt").read_text("utf-8").splitlines()[: options.lines]
    with (
        llama.serving(options.model, options.seed) as url,
        throwaway_cluster() as cluster,
        Server("up", database_url=new_database(cluster)) as suite,
        SyncClient(suite.address, key="") as loom,
    ):
        stock(loom)
        shown = chat(lines, "--url", url, "--server", suite.address, "--mode", options.mode)
        turns = loom.retry.ListTurns(ListTurnsRequest(page_size=200)).turns
        print_table(["Measure", "Count"], measures(lines, list(turns), suite, shown))


def stock(loom: SyncClient) -> None:
    tools = [{"name": name, "description": text} for name, text in CATALOGUE.items()]
    loom.tailor.ImportTools(ImportToolsRequest(definitions=[json.dumps(tools)]))
    notes = [{"text": text} for text in NOTES]
    loom.recall.BatchCreateNotes(BatchCreateNotesRequest(space_id="team", notes=notes, commit=True))


def chat(lines: list[str], *options: str) -> str:
    """What the user saw, through one pipe so that it keeps its order."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
        command = [sys.executable, "-m", "trueloom", "chat", *options]
        command += ["--folder", folder, "--space", "team", "--max-tokens", "48"]
        with subprocess.Popen(
            command, env=environment({}), stdin=PIPE, stdout=PIPE, stderr=STDOUT
        ) as process:
            assert process.stdin and process.stdout
            process.stdin.write("\n".join(lines).encode())
            process.stdin.close()
            shown = []
            for line in map(bytes.decode, process.stdout):
                sys.stderr.write(line)
                shown.append(line)
    if process.returncode:
        raise SystemExit(f"trueloom chat ended with status {process.returncode}")
    return "".join(shown)


def measures(
    lines: list[str], turns: list[Turn], suite: Server, shown: str
) -> list[tuple[str, object]]:
    retries = [turn for turn in turns if turn.auto_retry_of]
    slugs = Counter(slug for turn in turns for slug in {f.slug for f in turn.assessment.findings})
    return [
        ("Messages", sum(not line.startswith("/") for line in lines)),
        ("Answered by recall, with no model", int(suite.metric(_SEARCHES))),
        ("Replies by the model, retries included", len(turns)),
        ("Opened with a marker", sum(turn.assessment.sentinel_followed for turn in turns)),
        *((name, int(suite.metric(_FAIL_OPENS, cause=cause))) for cause, name in _CAUSES.items()),
        ("Suppressed", sum(turn.action == assessment_pb2.ACTION_SUPPRESS for turn in turns)),
        ("Retries", len(retries)),
        ("Retries with no finding", sum(not turn.assessment.findings for turn in retries)),
        *((f"Replies with `{slug}`", count) for slug, count in slugs.most_common()),
        ("Lines shown with the word SHAPE", len(re.findall(r"(?m)^.*SHAPE", shown))),
    ]


if __name__ == "__main__":
    main()
