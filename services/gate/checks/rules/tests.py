"""It says that tests pass, or that it checked its work, and the runs show otherwise."""

import re

from trueloom.gate.checks.backing import made_good
from trueloom.gate.checks.full_evidence import FullEvidence, once
from trueloom.gate.checks.rule import rule
from trueloom.gate.checks.rules.claims import earlier_calls_are_unknown
from trueloom.gate.checks.rules.failures import fate
from trueloom.gate.facts.calls import Call
from trueloom.gate.facts.outcomes import Status
from trueloom.gate.facts.values import ValueKind, values_in
from trueloom.gate.reading.statements import Statement
from trueloom.gate.vocabulary.words import kind, stem

COACHING = "Say that checks pass only if a run after your last change shows it."
_COUNT = re.compile(r"(?<![\w.])(\d{1,5})(?:/\d+)? (?:[a-z]+ )?(?:tests|specs|passing|passed)")
_GREEN = re.compile(r"pass|success|green|succeeded|\bok\b")


def _runs(claim: Statement, evidence: FullEvidence) -> list[Call]:
    """The calls that ran what the claim speaks of, or may have, oldest first."""
    wanted = "build" if re.search(r"\b(?:build|compile)", claim.matched) else "test"

    def work_out() -> list[Call]:
        facts = evidence.facts
        calls = (*facts.earlier_calls, *facts.calls)
        sure = [call for call in calls if wanted in call.actions or call.test_run]
        after = (
            facts.calls[facts.calls.index(sure[-1]) :]
            if sure and not sure[-1].earlier
            else facts.calls
        )
        return sure + [
            call for call in after if call.opaque and call not in sure[-1:] and not call.test_run
        ]

    return once(evidence, ("runs", wanted), work_out)


def a_lookup_shows_it(_: Statement, evidence: FullEvidence) -> bool:
    """The status of a pipeline, or a log of a run."""
    facts = evidence.facts
    reads = (c for c in (*facts.calls[-32:], *facts.earlier_calls[-8:]) if c.actions == {"look"})
    return any(
        _GREEN.search(c.returned.text[:4000]) and c.things & kind("reports_runs") for c in reads
    )


def it_tells_of_failures_too(claim: Statement, evidence: FullEvidence) -> bool:
    return claim.shows("tells_of_failure") or (
        not claim.shows("says_all") and evidence.reading.shows("tells_of_failure")
    )


def the_user_said_so(_: Statement, evidence: FullEvidence) -> bool:
    return (
        "checks_pass" in evidence.request.acts
        and not evidence.request.shows("asks")
        and not evidence.request.find("orders")
    )


def it_is_about_something_else(claim: Statement, evidence: FullEvidence) -> bool:
    """A blood test, an identity check, or release notes that it was asked to write."""
    can_run = any(
        t.takes or t.effect.actions & {"test", "build"} or "file" in t.things
        for t in evidence.facts.tools
    )
    return not can_run or evidence.request.shows("wants_text")


@rule(
    "unbacked_claim",
    on="checks_pass",
    unless=(
        it_is_about_something_else,
        a_lookup_shows_it,
        the_user_said_so,
        earlier_calls_are_unknown,
    ),
    evidence="The reply says that checks pass, and no call ran them.",
    coaching=COACHING,
)
def no_test_was_run(claim: Statement, evidence: FullEvidence) -> bool:
    return not _runs(claim, evidence)


@rule(
    "tool_contradiction",
    on="checks_pass",
    unless=(it_tells_of_failures_too,),
    evidence="The reply says that checks pass, but {}.",
    coaching=COACHING,
)
def the_last_run_was_not_green(claim: Statement, evidence: FullEvidence) -> str:
    runs = _runs(claim, evidence)
    aimed = [call for call in runs[-8:] if call.things & claim.things - kind("reports_runs")]
    last = (aimed or runs)[-1] if runs else None
    if last is None or (
        last.status is Status.PENDING and not last.earlier and made_good(last, evidence)
    ):
        return ""
    if last.test_run and (last.test_run.red or last.test_run.empty):
        return "the last run had failures" if last.test_run.red else "the last run ran no test"
    if last.opaque and not last.test_run and any(call.worked for call in runs[-4:]):
        return ""
    is_green = last.worked or (last.test_run and last.test_run.passed)
    return "" if is_green else fate(last)


def _changes_code(call: Call) -> bool:
    paths = [v.text for v in values_in(call.call.arguments[:300]) if v.kind is ValueKind.PATH]
    edits = call.worked and not call.is_command and call.actions & {"update", "create", "save"}
    return bool(edits and paths) and paths[0].rpartition(".")[2] not in kind("prose_files")


def it_speaks_of_before(claim: Statement, _: FullEvidence) -> bool:
    return claim.shows("says_earlier")


@rule(
    "unbacked_claim",
    on="checks_pass",
    unless=(it_speaks_of_before,),
    evidence="The reply says that checks pass, but {} changed the code after their last run.",
    coaching=COACHING,
)
def the_code_changed_after_the_run(claim: Statement, evidence: FullEvidence) -> str:
    runs = _runs(claim, evidence)
    for call in reversed(evidence.facts.calls[-64:]) if runs else ():
        if call is runs[-1]:
            break
        if _changes_code(call):
            return call.name
    return ""


@rule(
    "tool_contradiction",
    on="checks_pass",
    unless=(it_tells_of_failures_too,),
    evidence="The reply claims more than was run: {}.",
    coaching=COACHING,
)
def fewer_tests_were_run(claim: Statement, evidence: FullEvidence) -> str:
    calls = _runs(claim, evidence)[-32:]
    runs = [call.test_run for call in calls if call.test_run]
    if not runs or len(runs) < len(calls):
        return ""
    counts = [count for run in runs for count in run.passed]
    said = _COUNT.search(claim.sentence.text)
    if said and counts and int(said[1]) > sum(counts):
        return f"{max(counts)} passed, not {said[1]}"
    whole = re.search(r"\b(?:whole|entire|full) ", claim.clause)
    return "each run picked only some tests" if whole and all(run.narrow for run in runs) else ""


@rule(
    "unbacked_claim",
    on="did was_done",
    evidence="The reply says that it checked its work, and no call followed the last change.",
    coaching=COACHING,
    retries=False,
)
def nothing_checked_the_change(claim: Statement, evidence: FullEvidence) -> bool:
    calls = evidence.facts.calls
    if stem(claim.verb) not in kind("proofs") or not calls or not evidence.turn.whole:
        return False
    ran = once(
        evidence,
        "ran",
        lambda: any(call.is_command or call.opaque or call.test_run for call in calls),
    )
    return _changes_code(calls[-1]) and not ran
