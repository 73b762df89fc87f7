"""`gate check --rules FILE`: runs the examples that the rules carry."""

from pathlib import Path

from trueloom.cli.failures import BadInput
from trueloom.cli.output import complain
from trueloom.gate import Rules
from trueloom.gate.team.examples import try_examples


def run_examples(rules: Rules, path: Path) -> int:
    """How many there are. If any does not hold, each is named and the command fails."""
    tried = list(try_examples(rules))
    wrong = [each for each in tried if each.fired != each.should_fire]
    for each in wrong:
        how = "does not fire on" if each.should_fire else "fires on"
        complain(f"{path}, line {each.rule.line}: {each.rule.slug} {how} {each.reply!r}")
    if wrong:
        raise BadInput(f"{len(wrong):,} of {len(tried):,} examples do not hold")
    return len(tried)
