"""Runs the examples that a team's rules carry."""

from collections.abc import Iterator
from dataclasses import dataclass

from trueloom.gate.checks import Inspector
from trueloom.gate.team.file import Rules
from trueloom.gate.team.rule import TeamRule
from trueloom.gate.turn import Turn


@dataclass(frozen=True, slots=True)
class Tried:
    rule: TeamRule
    reply: str
    should_fire: bool
    fired: bool


def try_examples(rules: Rules) -> Iterator[Tried]:
    """Each example is the whole reply of a turn that made no call."""
    for rule in rules._rules:
        for should_fire, replies in ((True, rule.fires_on), (False, rule.passes)):
            for reply in replies:
                inspection = Inspector([rule.check], {}, rules._terms).inspect(Turn(reply=reply))
                yield Tried(rule, reply, should_fire, bool(inspection.findings))
