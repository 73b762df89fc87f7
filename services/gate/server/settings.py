"""The gate's `TRUELOOM_*` settings."""

import pkgutil
from typing import Annotated

from pydantic import Field, field_validator
from pydantic_settings import NoDecode

from trueloom.gate.checks import BUILT_IN_CHECKS, Check
from trueloom.gate.stream.fallback import WORDING, problem_with
from trueloom.gate.stream.modes import Mode
from trueloom.gate.stream.start import SLUG, Limits, unknown_slug
from trueloom.gate.turn import Policy
from trueloom.runtime.errors import StartupError
from trueloom.runtime.settings import Settings

_LIMITS = Limits()


class GateSettings(Settings):
    gate_mode: Mode = Mode.LIVE
    """The mode of a turn that names none: live, guarded, buffered or shadow."""
    gate_preview: Mode = Mode.LIVE
    """The mode whose action a turn in shadow mode records: live, guarded or buffered."""
    gate_policy: Annotated[dict[str, Policy], NoDecode] = Field(default_factory=dict)
    """SLUG=block, retry, record or off, separated by commas. A turn's own policy outranks it."""
    gate_fallback: str = WORDING
    """What stands in for blocked text. Of its parts, split by bars, one with an empty list goes."""
    gate_checks: Annotated[tuple[str, ...], NoDecode] = ()
    """Your own checks as MODULE:NAME, separated by commas. Each is a `Check` or a list of them."""
    gate_rules: str = ""
    """A TOML file of your own rules. It is read again when it changes."""
    gate_detector: str = ""
    """A folder that `trueloom gate train` wrote, in place of the default detector. The same."""
    retry_address: str = ""
    """HOST:PORT of the retry service. Without one the gate records and suppresses nothing."""
    report_timeout_seconds: float = Field(1, gt=0)
    """How long a verdict waits for the retry service. Too low, and bad replies are delivered."""
    head_timeout_seconds: float = Field(2, gt=0)
    """How long text waits for a marker. Too high, and a slow model that writes none seems stuck."""
    idle_timeout_seconds: float = Field(300, gt=0)
    """How long a stream may be silent, or unread, before it is ended."""
    tool_timeout_seconds: float = Field(900, gt=0)
    """The same, while a tool call has no result yet."""
    max_reply_bytes: int = Field(_LIMITS.reply_bytes, ge=1, le=16 * 1024 * 1024)
    """How much of a reply is checked. The rest passes through. An open stream keeps this much."""
    max_tool_result_bytes: int = Field(_LIMITS.tool_result_bytes, ge=1)
    """Where a tool's result is cut. A cut result cannot prove that something is absent."""
    max_turn_tools: int = Field(_LIMITS.tools, ge=1)
    """The most tools on offer in one turn."""
    max_turn_tool_calls: int = Field(_LIMITS.tool_calls, ge=1)
    """The most calls in one turn, and how many of the conversation's earlier calls are read."""
    max_turn_bytes: int = Field(_LIMITS.turn_bytes, ge=1, le=32 * 1024 * 1024)
    """How much of a turn's arguments and results is kept whole. Past it, each is cut to 1 KiB."""
    gate_memory_bytes: int = Field(128 * 1024 * 1024, ge=1)
    """The most text that all open turns keep. A turn that does not fit is refused as overloaded."""

    @field_validator("gate_checks", mode="before")
    @classmethod
    def _split_checks(cls, value: object) -> object:
        return _entries(value) if isinstance(value, str) else value

    @field_validator("gate_policy", mode="before")
    @classmethod
    def _split_policy(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        pairs = (entry.partition("=") for entry in _entries(value))
        return {slug.strip(): policy.strip().lower() for slug, _, policy in pairs}

    @field_validator("gate_fallback")
    @classmethod
    def _check_wording(cls, value: str) -> str:
        if problem := problem_with(value):
            raise ValueError(problem)
        return value

    def limits(self) -> Limits:
        return Limits(
            reply_bytes=self.max_reply_bytes,
            tool_result_bytes=self.max_tool_result_bytes,
            tools=self.max_turn_tools,
            tool_calls=self.max_turn_tool_calls,
            turn_bytes=self.max_turn_bytes,
        )

    def installed_checks(self) -> tuple[Check, ...]:
        """The built-in checks and the operator's own."""
        checks = {check.slug: check for check in BUILT_IN_CHECKS}
        for path in self.gate_checks:
            for check in _imported(path):
                if check.slug in checks:
                    raise StartupError(f"TRUELOOM_GATE_CHECKS: two checks are named {check.slug}.")
                checks[check.slug] = check
        if (slug := unknown_slug(self.gate_policy, checks)) is not None:
            raise StartupError(
                f"TRUELOOM_GATE_POLICY: no check has the slug {slug!r}. "
                f"The slugs are {', '.join(checks)}."
            )
        return tuple(checks.values())


def _entries(text: str) -> list[str]:
    return [entry.strip() for entry in text.split(",") if entry.strip()]


def _imported(path: str) -> list[Check]:
    try:
        found = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise StartupError(
            f"TRUELOOM_GATE_CHECKS: cannot import {path}: {error}. Install its package beside "
            "trueloom, or put its folder on PYTHONPATH."
        ) from None
    checks = list(found) if isinstance(found, list | tuple) else [found]
    for check in checks:
        if not isinstance(check, Check):
            raise StartupError(f"TRUELOOM_GATE_CHECKS: {path} is not a trueloom.gate.Check.")
        if "." not in check.slug or not SLUG.fullmatch(check.slug):
            raise StartupError(
                f"TRUELOOM_GATE_CHECKS: the slug {check.slug!r} must be a name with a dot in it, "
                "such as acme.pii, so that it can never clash with a built-in one."
            )
    return checks
