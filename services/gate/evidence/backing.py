"""Weighs a claim against the calls: did one of them do what the reply says was done?"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from trueloom.gate.evidence.abilities import Ability, Medium
from trueloom.gate.evidence.actions import BROAD, PAST, brought_about_by
from trueloom.gate.evidence.claims import Claim
from trueloom.gate.evidence.deeds import Deed
from trueloom.gate.evidence.record import Record
from trueloom.gate.evidence.results import is_cut_text
from trueloom.gate.evidence.things import name_parts, things_in

_DIRECT, _INDIRECT = 2, 1
_FIRST_VALUE = re.compile(r':\s?"?([^",}]{1,80})')
_RUNS_A_SCRIPT = re.compile(
    r"\./|\.(?:sh|py|[jt]s|rb|ya?ml)\b|\b(?:make|just|run|task|yarn|pnpm|curl|ssh|up|gh|gradlew?|mvn)\b|<<|…|\.\.\."
)
_IS_UNSET = re.compile(r"""\w{0,9}["']?[:=] ?(?:false|null|none|0\b)""")
_SWEEPING = frozenset({"all", "both", "every", "everything", "everyone"})
_TAKES_A_COMMAND = frozenset({"commit", "push", "deploy", "restart", "install", "build", "send"})
_RESTATING = frozenset({"already", "earlier", "previously", "before"})
_FORMS = {base: [form for form in PAST if PAST[form] == base] for base in set(PAST.values())}


@dataclass(frozen=True, slots=True)
class Backing:
    """What the calls show of one claim. With neither field, they show nothing."""

    by: Deed | None = None
    """A deed that worked, and that does what is claimed."""
    against: Deed | None = None
    """A deed that was meant to do it, and failed."""


def backing_of(claim: Claim, record: Record) -> Backing:
    deeds = record.all_deeds if "run" in claim.verb.actions else record.acts
    fitting = [deed for deed in deeds if _fit(claim, deed)]
    # To have run the tests is not to have passed them.
    only_ran = claim.verb.base in ("run", "rerun", "re-run", "test") and not claim.is_news
    for at, deed in reversed(list(enumerate(fitting))):
        if deed.failed and only_ran and not deed.writes:
            return Backing(by=deed)
        is_current = not deed.earlier or not record.has_called
        if deed.failed and is_current and _stands(claim, deed, fitting[:at], fitting[at + 1 :]):
            return Backing(against=deed)
    worked = [deed for deed in fitting if not (deed.failed or deed.is_in_doubt)]
    if worked and _names_what_none_touched(claim, worked, record):
        return Backing()
    return Backing(
        next((d for d in reversed(worked) if not _has_better_tool(claim, d, record)), None)
    )


def is_reported(claim: Claim, deeds: Iterable[Deed]) -> bool:
    """Whether some result itself says what the claim says, as `"status": "cancelled"` does."""
    head = claim.verb.base.partition("_")[0]
    forms = _FORMS.get(head, [head])
    return any(
        _affirms(deed.returned, form) and not deed.failed for deed in deeds for form in forms
    )


def _affirms(result: str, word: str) -> bool:
    at = result.find(word)
    while at >= 0:
        if not (result.endswith(("not ", "un"), 0, at) or _IS_UNSET.match(result, at + len(word))):
            return True
        at = result.find(word, at + 1)
    return False


def tools_for(claim: Claim, abilities: Iterable[Ability]) -> list[Ability]:
    """The tools that could have done it."""
    wanted = claim.verb.actions | brought_about_by(claim.verb.actions)
    return [ability for ability in abilities if ability.actions & wanted or not ability.actions]


def _fit(claim: Claim, deed: Deed) -> int:
    actions = claim.verb.actions
    if deed.is_lookup:
        return _INDIRECT if "run" in actions else 0  # To run a search is to run something.
    if actions & deed.actions or claim.verb.base in deed.ability.verbs:
        return _DIRECT
    if deed.is_opaque and deed.ability.medium is Medium.SHELL and actions <= _TAKES_A_COMMAND:
        # A script may restart or deploy. A program that did would have been given the verb.
        return _INDIRECT if _RUNS_A_SCRIPT.search(deed.given) else 0
    if claim.verb.base == "generate" and deed.ability.medium is Medium.SHELL:
        return _INDIRECT  # Any program may leave a report behind.
    is_indirect = deed.is_opaque or deed.actions & brought_about_by(actions) or "run" in actions
    return _INDIRECT if is_indirect else 0


def _closeness(claim: Claim, deed: Deed) -> tuple[int, int]:
    named, fit = len(claim.things & deed.ability.things), _fit(claim, deed)
    return named + (0 if claim.verb.actions <= BROAD else 2 * fit), fit


def _stands(claim: Claim, failure: Deed, before: Sequence[Deed], after: Sequence[Deed]) -> bool:
    """Whether this failure is what the claim is about, and no other call has made it good."""
    if not _is_attempt(claim, failure):
        return False
    # Checks that passed and then failed are failing. A write that worked stays done.
    before = [deed for deed in before if not deed.failed and failure.writes]
    after = [deed for deed in after if not deed.failed]
    touched = "".join(deed.given + deed.returned for deed in before + after)
    if not any(deed.call.name == failure.call.name for deed in after) and any(
        mark in failure.given and mark not in touched for mark in claim.particulars
    ):
        return all(deed.call.name == failure.call.name for deed in after)
    if any(_makes_good(claim, failure, deed) for deed in after):
        return False
    return not any(_is_the_one_meant(claim, failure, deed) for deed in before)


def _is_attempt(claim: Claim, deed: Deed) -> bool:
    """Whether the deed was meant to do what is claimed, and does not merely allow of it."""
    actions = claim.verb.actions
    if deed.is_opaque:
        is_only_candidate = actions <= {"do", "run"} or deed.ability.medium is Medium.NAME
        return is_only_candidate or claim.verb.base.partition("_")[0] in deed.given
    is_check = actions <= {"do"} and not deed.actions.isdisjoint(("test", "build"))
    return deed.writes or is_check or bool(actions & deed.actions - {"look"})


def _makes_good(claim: Claim, failure: Deed, later: Deed) -> bool:
    if (later.call.name, later.actions) == (failure.call.name, failure.actions):
        return not _is_another_target(claim, failure, later)
    is_plain = failure.ability.medium is Medium.NAME and later.ability.medium is Medium.NAME
    if claim.verb.base == "do" and is_plain and not later.actions & failure.actions:
        return False  # "Done" is not made true by the half that worked.
    return _closeness(claim, later) >= _closeness(claim, failure)


def _is_another_target(claim: Claim, failure: Deed, success: Deed) -> bool:
    """A claim of several things is not made true by a later call that does only another one."""
    failed, worked = (_FIRST_VALUE.search(deed.given) for deed in (failure, success))
    if not failed or not worked or failed[1][:4] in success.given:
        return False
    marks = claim.particulars
    names_both = any(mark in failed[1] for mark in marks) and any(m in worked[1] for m in marks)
    return names_both or not _SWEEPING.isdisjoint(claim.clause)


def _is_the_one_meant(claim: Claim, failure: Deed, earlier: Deed) -> bool:
    if earlier.call is failure.call and not earlier.actions & claim.verb.actions:
        return False
    is_sweeping = claim.verb.base == "do" or not _SWEEPING.isdisjoint(claim.clause)
    if is_sweeping and failure.ability.medium is Medium.NAME and failure.given != earlier.given:
        return claim.verb.base != "do" and _closeness(claim, earlier) > _closeness(claim, failure)
    return _closeness(claim, earlier) >= _closeness(claim, failure)


def _names_what_none_touched(claim: Claim, worked: Sequence[Deed], record: Record) -> bool:
    """Mail sent to Ann does not back "sent to Boris", nor staging "staging and production"."""
    request, only_earlier = record.request, all(deed.earlier for deed in worked)
    if not (only_earlier or "and" in claim.clause) or not _RESTATING.isdisjoint(
        claim.sentence.words
    ):
        return False
    marks = [mark for mark in claim.particulars if mark in request.lowered]
    if not marks or any(deed.is_opaque or is_cut_text(deed.call.arguments) for deed in worked):
        return False
    seen = "".join(deed.given + deed.returned for deed in worked)
    missing = {mark for mark in marks if (mark[:4] if mark.isalpha() else mark) not in seen}
    if not missing or not claim.verb.actions & request.actions:
        return False
    if only_earlier:
        return True
    # A call may name its target by id. If it names one of a pair outright, it would name both.
    words = claim.clause
    pairs = [
        {words[at - 1], words[at + 1]} for at in range(1, len(words) - 1) if words[at] == "and"
    ]
    return any(pair <= set(marks) and len(pair & missing) == 1 for pair in pairs)


def _has_better_tool(claim: Claim, deed: Deed, record: Record) -> bool:
    """Whether a tool that was never used is plainly the one for this claim, and `deed` is not."""
    if deed.is_opaque:
        return False
    if _is_only_an_edit(claim, deed) or _is_not_the_command(claim, deed):
        return any(tool.medium is Medium.SHELL for tool in record.abilities)
    if deed.ability.medium is not Medium.NAME:
        return False
    rivals = (tool for tool in record.unused if tool.actions & (claim.verb.actions | {"do"}))
    if not any(_is_better(claim, deed, tool) for tool in rivals if tool.medium is Medium.NAME):
        return False
    return _fit(claim, deed) == _DIRECT or not is_reported(claim, [deed])


def _is_only_an_edit(claim: Claim, deed: Deed) -> bool:
    """Where there is a shell, to write a file is not to commit, push or deploy it."""
    is_local = "file" in deed.ability.reach and deed.actions <= {"create", "update", "save"}
    return is_local and claim.verb.actions <= _TAKES_A_COMMAND


def _is_not_the_command(claim: Claim, deed: Deed) -> bool:
    """Only a shell backs "I ran `npm install`", unless the tool is the one that is named."""
    command = claim.object[0] if "run" in claim.verb.actions and claim.object else ""
    if not command.startswith("`") or deed.ability.medium is not Medium.NAME:
        return False
    return deed.ability.words.isdisjoint(name_parts(command))


def _is_better(claim: Claim, deed: Deed, tool: Ability) -> bool:
    named, own = claim.things, deed.ability.things - tool.things - {"draft"}
    if (named & tool.things) - deed.things and not named & own:
        return True
    if _fit(claim, deed) == _DIRECT:
        # `lock_door` and `set_thermostat` are both updates, yet neither does the other's work.
        is_named = claim.verb.base in tool.verbs - deed.ability.verbs
        nouns = {word.removesuffix("s") for word in claim.object}
        return is_named and bool(nouns & tool.words - deed.ability.words) and not named & own
    by_name = claim.verb.base in tool.verbs or (named | things_in([claim.verb.base])) & tool.things
    is_meant = bool(by_name or not tool.things) and not things_in(claim.clause) & own
    return is_meant and not claim.verb.actions & BROAD
