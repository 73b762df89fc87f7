"""One rule of a team: this claim or promise needs that call."""

from collections.abc import Iterator
from dataclasses import dataclass

from trueloom.gate.checks import Check
from trueloom.gate.checks.evidence import seen_in
from trueloom.gate.checks.seen import Seen
from trueloom.gate.reading.statements import DEEDS, Statement
from trueloom.gate.turn import Finding
from trueloom.gate.vocabulary.actions import BROAD, BY_NOUN, BY_VERB
from trueloom.gate.vocabulary.words import things, words_in


@dataclass(frozen=True, slots=True)
class TeamRule:
    slug: str
    claims: tuple[str, ...]
    """What must not be said to be done, each as a word or two, such as "refund"."""
    promises: tuple[str, ...]
    needs: tuple[str, ...]
    """Any one of these tools must have been called, and have worked."""
    fires_on: tuple[str, ...] = ()
    passes: tuple[str, ...] = ()
    line: int = 0

    @property
    def check(self) -> Check:
        topics = " or ".join(dict.fromkeys(self.claims + self.promises))
        description = f"Says {topics} without {' or '.join(self.needs)}."
        return Check(self.slug, lambda evidence: self._find(seen_in(evidence)), description)

    def _find(self, seen: Seen) -> Iterator[Finding]:
        reading = seen.reading
        said = [("claims", each, self.claims) for each in reading.of(*DEEDS)]
        if self.promises:
            ahead = (*reading.of("will_do"), *reading.find("promises"))
            said += [("promises", each, self.promises) for each in ahead if _is_firm(each)]
        needed = " or ".join(self.needs)
        found = {
            (each.start, each.end): f'The reply {how} "{topic}", and no call of {needed} worked.'
            for how, each, topics in said
            for topic in topics
            if _is_about(each, topic)
        }
        if found and not self._is_met(seen):
            coaching = "Say or promise this only after that call has worked."
            yield from (Finding(self.slug, *span, told, coaching) for span, told in found.items())

    def _is_met(self, seen: Seen) -> bool:
        calls = (*seen.facts.calls, *seen.facts.earlier_calls)
        names = {n for c in calls if c.worked for n in (c.name, c.name.rpartition("__")[2])}
        return seen.turn.prior_calls_unknown or not names.isdisjoint(self.needs)


def _is_firm(promise: Statement) -> bool:
    is_denied = promise.shows("unreal_promise", promise.clause)
    return not (is_denied or promise.sentence.is_question or promise.shows("waits"))


def _is_about(said: Statement, topic: str) -> bool:
    """By its verb, or by its noun where the verb says little: "you will get a refund"."""
    wanted = things(words_in(topic))
    kinds = (BY_VERB.get(topic) or BY_NOUN.get(topic) or frozenset()) - BROAD
    if wanted <= things([said.verb, said.written_verb]) or (kinds and kinds <= said.actions):
        return True
    only_speaks_of_it = said.actions & {"look", "think", "note"}
    return not only_speaks_of_it and wanted <= said.things | things([said.verb])
