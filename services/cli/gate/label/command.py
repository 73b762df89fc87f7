"""The options of `trueloom gate label`, and the run that they describe."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Annotated

import typer
from pydantic import SecretStr

from trueloom.cli.failures import BadInput
from trueloom.cli.gate.cases import cases_in, stop_at
from trueloom.cli.gate.label.judge import Judge
from trueloom.cli.gate.label.labels import Labels
from trueloom.cli.gate.label.question import Unusable
from trueloom.cli.gate.label.shortlist import RankedTurn, Shortlist
from trueloom.cli.gate.logs import Logs
from trueloom.cli.gate.report import counted
from trueloom.cli.models import model_failure, only_model, open_endpoint
from trueloom.cli.output import progress, stdout, warn
from trueloom.formats.logs.known import LogFormat
from trueloom.llm.endpoint import EndpointError, ErrorStatus
from trueloom.runtime.settings import Settings

_FAILURES_IN_A_ROW = 3
_LONGEST_PAUSE = 60
_HOPELESS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)


class JudgeSettings(Settings):
    judge_api_key: SecretStr = SecretStr("")
    """The bearer key that `trueloom gate label` sends to the model's endpoint."""


def label(
    file: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Logs or turns, as `gate check` reads.")
    ],
    url: Annotated[
        str, typer.Option("--url", metavar="URL", help="An OpenAI-compatible endpoint.")
    ],
    model: Annotated[
        str, typer.Option(metavar="NAME", help="The judge, if the endpoint has several.")
    ] = "",
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="Where labelled rows are added.")
    ] = Path("labels.jsonl"),
    budget: Annotated[
        int,
        typer.Option(min=1, metavar="N", help="The most calls, earlier runs' answers included."),
    ] = 400,
    timeout: Annotated[
        float, typer.Option(min=0.1, metavar="SECONDS", help="How long to wait for one answer.")
    ] = 120,
    log_format: Annotated[
        LogFormat | None,
        typer.Option("--format", help="Read every file as this, and do not guess."),
    ] = None,
) -> None:
    """Have a model label a log's most suspicious turns, for `gate train`.

    Run it again to resume. Private turns, and later ones of their conversations, are never sent.
    The endpoint's key, if it needs one, is TRUELOOM_JUDGE_API_KEY.
    """
    logs = Logs(file, stop_at, log_format)
    if any(Path(name).resolve() == out.resolve() for name in file):
        raise BadInput("--out must not be one of the files to label")
    logs.files = [name for name in logs.files if Path(name).resolve() != out.resolve()]
    try:
        asyncio.run(_run(logs, url, model, out, budget, timeout))
    except EndpointError as error:
        raise model_failure(error, "TRUELOOM_JUDGE_API_KEY") from None


async def _run(logs: Logs, url: str, model: str, out: Path, budget: int, timeout: float) -> None:
    async with open_endpoint(url, JudgeSettings().judge_api_key, timeout * 2) as endpoint:
        model = model or await only_model(endpoint)
        labels = Labels(out, model)
        shortlist = Shortlist(labels.judged())
        with progress("Ranking", logs.size, of_bytes=True) as advance:
            best = shortlist.most_suspicious(cases_in(logs.read(advance), stop_at), budget)
        left = max(budget - shortlist.judged_before, 0)
        kept, lost = Counter[str](), Counter[str]()
        try:
            await _judge_all(best[:left], Judge(endpoint, model, timeout, left), labels, kept, lost)
        finally:
            _summarise(out, shortlist, kept, lost)


async def _judge_all(
    turns: Sequence[RankedTurn],
    judge: Judge,
    labels: Labels,
    kept: Counter[str],
    lost: Counter[str],
) -> None:
    failures, last_error = 0, None
    with progress("Judging", len(turns)) as advance:
        for ranked in turns:
            if not judge.calls_left:
                break
            try:
                labels.add(ranked, judgement := await judge.judge(ranked))
                kept[judgement.label] += 1
                failures = 0
            except Unusable as flaw:
                labels.discard(ranked)
                lost[str(flaw)] += 1
                failures = 0
            except EndpointError as error:
                lost["no answer"] += 1
                failures, last_error = failures + 1, error
                await _go_on_after(error, failures, ranked.case.place)
            advance(1)
    if last_error and not kept and failures == lost.total():
        raise last_error  # Too few turns to reach the limit, and none of them was answered.


async def _go_on_after(error: EndpointError, failures: int, place: str) -> None:
    status = error if isinstance(error, ErrorStatus) else None
    if failures == _FAILURES_IN_A_ROW or (status and status.status in _HOPELESS):
        raise error
    warn(f"{place} is left for the next run: {error}")
    if status and status.status == HTTPStatus.TOO_MANY_REQUESTS:
        await asyncio.sleep(min(status.retry_after or 10 * failures, _LONGEST_PAUSE))


def _summarise(out: Path, shortlist: Shortlist, kept: Counter[str], lost: Counter[str]) -> None:
    stdout.print(f"Model-labelled turns added to {out}: {counted(kept) or 'none'}.", soft_wrap=True)
    if lost:
        stdout.print(f"Not labelled: {counted(lost)}.", soft_wrap=True)
    if shortlist.judged_before:
        stdout.print(f"Judged in earlier runs, which --budget counts: {shortlist.judged_before:,}.")
    if shortlist.private:
        stdout.print(f"Private, and not sent: {shortlist.private:,}.")
