"""The gate's metrics and span events. None holds any text of a turn."""

import grpc
from opentelemetry import trace
from prometheus_client import Counter, Histogram

from trueloom.gate.checks import BUILT_IN_CHECKS
from trueloom.gate.stream.modes import Mode
from trueloom.gate.stream.verdict import Action, Unchecked, Verdict
from trueloom.runtime.metrics import BoundedLabel
from trueloom.runtime.rpc_metrics import CODE_NAMES
from trueloom.type.v1.ticket_pb2 import RetryReason

VERDICTS = Counter("trueloom_gate_verdicts", "Verdicts, by action.", ("mode", "action"))
FINDINGS = Counter(
    "trueloom_gate_findings", "Replies with a kind of finding.", ("slug", "model", "policy")
)
SENTINEL = Counter(
    "trueloom_gate_sentinel", "Replies, by whether they had a marker.", ("model", "followed")
)
FAULTS_SHOWN = Counter(
    "trueloom_gate_faults_shown", "Replies whose fault the user saw, by why.", ("reason",)
)
FALLBACKS = Counter(
    "trueloom_gate_fallbacks", "Blocked replies with no retry, by why there was none.", ("reason",)
)
UNCHECKED = Counter("trueloom_gate_unchecked", "Replies not checked in full.", ("reason",))
FAIL_OPENS = Counter(
    "trueloom_gate_fail_opens", "Times that text was shown for want of an answer.", ("cause",)
)
HOLD_SECONDS = Histogram(
    "trueloom_gate_hold_seconds",
    "How long text was kept from the user, waiting for a marker or a verdict.",
    ("until",),
    buckets=(0.005, 0.025, 0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 30, 60),
)
SUSPICION = Histogram(
    "trueloom_gate_suspicion",
    "How likely the detector found it that a reply was at fault.",
    buckets=(0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9),
)
REPORT_FAILURES = Counter(
    "trueloom_gate_report_failures", "Reports that got no decision in time.", ("grpc_code",)
)
REPORTS_LOST = Counter("trueloom_gate_reports_lost", "Failed reports that were given up on.")

NO_MARKER = FAIL_OPENS.labels("no_marker")
HEAD_TIMEOUT = FAIL_OPENS.labels("head_timeout")
RETRY_UNAVAILABLE = FAIL_OPENS.labels("retry_unavailable")
AWAITED_MARKER = HOLD_SECONDS.labels("marker")
AWAITED_VERDICT = HOLD_SECONDS.labels("verdict")

# Series that start at zero, so that `rate()` sees their first event.
_VERDICTS = {(mode, action): VERDICTS.labels(mode, action) for mode in Mode for action in Action}
_UNCHECKED = {reason: UNCHECKED.labels(reason) for reason in Unchecked}
_REASONS: dict[int, str] = {
    number: name.removeprefix("RETRY_REASON_").lower() for name, number in RetryReason.items()[1:]
}
_STREAMED = FAULTS_SHOWN.labels("streamed")
for _reason in set(_REASONS.values()) - {"scheduled", "coaching"}:
    FALLBACKS.labels(_reason)
    if _reason != "no_fault":
        FAULTS_SHOWN.labels(_reason)
for _code in (grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.UNAVAILABLE):
    REPORT_FAILURES.labels(CODE_NAMES[_code])

_model_label = BoundedLabel()
_slug_label = BoundedLabel(known=(check.slug for check in BUILT_IN_CHECKS))


def report_failed(code: grpc.StatusCode) -> None:
    REPORT_FAILURES.labels(CODE_NAMES[code]).inc()


def count_verdict(verdict: Verdict, mode: Mode, model: str, retry_reason: int) -> None:
    assessment, model = verdict.assessment, _model_label(model)
    _VERDICTS[mode, verdict.action].inc()
    SUSPICION.observe(assessment.suspicion)
    for slug, retries in {(_slug_label(f.slug), f.retries) for f in assessment.findings}:
        FINDINGS.labels(slug, model, "retry" if retries else "record").inc()
    _count_what_was_shown(verdict, _REASONS.get(retry_reason, "unavailable"))
    for reason in assessment.unchecked:
        _UNCHECKED[reason].inc()


def count_sentinel(verdict: Verdict, mode: Mode, model: str) -> None:
    if verdict.reply:
        followed = verdict.assessment.sentinel_followed
        SENTINEL.labels(_model_label(model), "true" if followed else "false").inc()
        if not followed and mode in (Mode.LIVE, Mode.GUARDED):
            NO_MARKER.inc()


def _count_what_was_shown(verdict: Verdict, no_retry: str) -> None:
    follows = no_retry in ("scheduled", "coaching")
    if verdict.fault_shown:
        (_STREAMED if follows or verdict.fallback else FAULTS_SHOWN.labels(no_retry)).inc()
    if verdict.fallback and not follows:
        FALLBACKS.labels(no_retry).inc()


def trace_verdict(verdict: Verdict, mode: Mode, model: str) -> None:
    span, assessment = trace.get_current_span(), verdict.assessment
    if not span.is_recording():
        return
    passed = "unchecked" if assessment.unchecked else "pass"
    span.add_event(
        "gen_ai.evaluation.result",
        {
            "gen_ai.evaluation.name": "trueloom.gate",
            "gen_ai.evaluation.score.value": assessment.score,
            "gen_ai.evaluation.score.label": "fail" if assessment.faults else passed,
            "gen_ai.request.model": _model_label(model),
            "trueloom.gate.mode": mode.value,
            "trueloom.gate.action": verdict.action.value,
            "trueloom.gate.slugs": sorted({_slug_label(f.slug) for f in assessment.findings}),
        },
    )
