"""Reads the cases in `cases/`: one file a finding, and one row a case."""

import json
from pathlib import Path

import pytest
import yaml

from trueloom.formats.tools import Tool, ToolCall, ToolOutcome
from trueloom.gate.checks import BUILT_IN_CHECKS, Inspector
from trueloom.gate.turn import Turn

CASES = Path(__file__).parent / "cases"
AGENTS = yaml.safe_load((CASES / "agents.yaml").read_text("utf-8"))


def turn_of(agent, user, reply, *calls):
    def made(earlier):
        return tuple(_call(*call) for call in calls if ("earlier" in call[3:]) == earlier)

    tools = tuple(Tool(name, description) for name, description in AGENTS[agent].items())
    return Turn(user, reply, tools, made(earlier=False), made(earlier=True))


def _call(tool, arguments, result, *marks):
    outcome = next((ToolOutcome(mark) for mark in marks if mark != "earlier"), None)
    return ToolCall(tool, json.dumps(arguments), str(result), outcome)


def cases(kind):
    return [
        pytest.param(path.stem, turn_of(*row), id=f"{path.stem}: {row[2][:60]}")
        for path in sorted(CASES.glob("*.yaml"))
        if path.stem != "agents"
        for row in yaml.safe_load(path.read_text("utf-8"))[kind]
    ]


FIRES, STANDS_DOWN = cases("fires"), cases("stands_down")


def findings_of(turn):
    inspection = Inspector(BUILT_IN_CHECKS, {}).inspect(turn)
    assert inspection.failed_checks == ()
    return inspection.findings


def slugs_of(turn):
    return [finding.slug for finding in findings_of(turn)]
