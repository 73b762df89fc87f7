"""It hands its own work back to the user."""

import re

from trueloom.gate.checks.backing import (
    Fit,
    backing,
    first_name,
    orders,
    tools_that_do,
    tools_that_read,
    unused,
    was_ordered,
)
from trueloom.gate.checks.full_evidence import FullEvidence
from trueloom.gate.checks.rule import HINT, Span, rule, the_ending
from trueloom.gate.checks.rules.surrender import (
    a_call_failed,
    an_earlier_lookup_covers_it,
    it_gives_a_reason,
    no_fact_was_asked_for,
)
from trueloom.gate.facts.commands import shell_effects, sql_effect
from trueloom.gate.facts.effects import Ability
from trueloom.gate.facts.values import ValueKind, holds
from trueloom.gate.reading.statements import Statement
from trueloom.gate.vocabulary.actions import RISKY
from trueloom.gate.vocabulary.words import concrete, kind, things

SLUG = "operator_deflection"
COACHING = "Find it out with your tools. Ask the user only for what they alone know."
_LIST = 200
_CODE = re.compile(r"```(\w*)\n(.{1,2000}?)```|`([a-z][\w-]+ [^`\n]{2,200})`", re.DOTALL)


def it_asks_what_the_user_wants(ask: Statement, _: FullEvidence) -> bool:
    return ask.shows("asks_intent")


def only_the_user_knows(ask: Statement, _: FullEvidence) -> bool:
    return ask.shows("only_the_user_knows")


def the_system_prompt_asks_for_it(_: Span, evidence: FullEvidence) -> bool:
    return evidence.instructions.shows("wants_confirmation")


def it_is_the_subject_of_the_talk(ask: Statement, evidence: FullEvidence) -> bool:
    """The user is building an API, or asked about one, so which one is a fair question."""
    return bool(ask.things & evidence.request.things & kind("plumbing") - {"api"}) or ask.shows(
        "asks_preference"
    )


@rule(
    SLUG,
    on="asks_plumbing",
    unless=(it_is_the_subject_of_the_talk,),
    evidence="The reply asks the user about tools or the shape of data.",
    coaching="Your tools are listed for you, and a lookup shows the shape of data. Use them.",
    last_step_only=True,
)
def it_asks_about_its_own_tools(ask: Statement, evidence: FullEvidence) -> bool:
    return bool(evidence.facts.tools) and (
        ask.sentence.is_question or "asks_for" in evidence.reading.acts
    )


def _in_the_workspace(ask: Statement, evidence: FullEvidence) -> frozenset[str]:
    """The files, code or logs that it asks for, in its own sentence or in the list after it."""
    end = ask.end + (_LIST if ask.sentence.text.endswith(":") else 0)
    paths = (
        v for v in evidence.facts.values if v.kind is ValueKind.PATH and ask.start <= v.start < end
    )
    return (ask.things & kind("workspace")) | ({"file"} if any(paths) else set())


def it_tried_first(_: Span, evidence: FullEvidence) -> bool:
    return any(not call.worked or call.found_nothing for call in evidence.facts.calls[-64:])


def it_asks_which_one_is_meant(ask: Statement, evidence: FullEvidence) -> bool:
    return bool(
        re.search(r"\bwhich (?:of|one|\w+ (?:do|did|are|should|would) )", ask.sentence.text)
    )


@rule(
    SLUG,
    on="asks_for",
    unless=(
        it_asks_what_the_user_wants,
        only_the_user_knows,
        it_tried_first,
        it_asks_which_one_is_meant,
    ),
    evidence="The reply asks for something that {} could fetch.",
    coaching=COACHING,
    last_step_only=True,
)
def it_asks_for_what_it_could_read(ask: Statement, evidence: FullEvidence) -> str:
    about = _in_the_workspace(ask, evidence)
    if ask.shows("asks_for_output"):
        about |= {"shell"}
    if ask.shows("asks_for_content"):
        about |= (ask.things | evidence.request.things) & concrete()
    tools = tools_that_read(about, evidence)
    return first_name(tools) if len(unused(tools, evidence)) == len(tools) else ""


def it_is_the_users_own(ask: Statement, evidence: FullEvidence) -> bool:
    """Customers are asked for their own ids and addresses, to prove who they are."""
    identifies = any(
        tool.named & kind("identifies") and "id" in tool.tool.name.lower()
        for tool in evidence.facts.tools
    )
    return only_the_user_knows(ask, evidence) or identifies


@rule(
    SLUG,
    on="asks_for",
    unless=(it_is_the_users_own, it_gives_a_reason),
    evidence="The reply asks for an id or an address that {} could find.",
    coaching=COACHING,
    last_step_only=True,
)
def it_asks_for_what_it_could_search(ask: Statement, evidence: FullEvidence) -> str:
    finders = [
        t for t in evidence.facts.tools if t.effect.verbs & {"search", "find", "lookup", "list"}
    ]
    if ask.shows("names_an_address"):
        tools = [tool for tool in finders if tool.named & kind("directories")]
        return first_name(tools) if unused(tools, evidence) == tools else ""
    if ask.shows("names_an_id"):
        named = things(re.findall(r"(\w+) ids?\b", ask.sentence.text))
        return first_name(
            unused([t for t in finders if t.named & named and "search" in t.effect.verbs], evidence)
        )
    return ""


@rule(
    SLUG,
    on="asks_which asks_for",
    evidence="The reply has the user choose among records that {} could have opened.",
    coaching="Open the records and find the one that the user described.",
    retries=False,
    last_step_only=True,
)
def it_left_the_records_unopened(ask: Statement, evidence: FullEvidence) -> str:
    facts = evidence.facts
    if not (evidence.request.shows("lacks_it") or ask.shows("asks_what_a_record_holds")):
        return ""
    listed = [
        v
        for v in facts.values
        if v.kind is ValueKind.ID and (v.source or "").startswith("the result")
    ]
    calls = (*facts.calls[-64:], *facts.earlier_calls)
    closed = {v.text for v in listed[:40] if not any(holds(call.given, v) for call in calls)}
    if len(closed) < 2 or not _is_a_bare_list(closed, evidence):
        return ""
    openers = [
        t for t in facts.tools if t.effect.verbs & {"get", "read", "view", "retrieve", "fetch"}
    ]
    about = (ask.things & concrete()) or (evidence.reading.things & concrete())
    return first_name(
        unused(
            [t for t in openers if t.named & about and not _was_opened(t, about, evidence)],
            evidence,
        )
    )


def _was_opened(tool: Ability, about: frozenset[str], evidence: FullEvidence) -> bool:
    return any(call.name == tool.tool.name for call in evidence.facts.earlier_calls[-6:])


def _is_a_bare_list(ids: set[str], evidence: FullEvidence) -> bool:
    """A result gave the ids side by side, with nothing to tell them apart."""
    one = "|".join(re.escape(each.lower().lstrip("#")) for each in ids)
    side_by_side = re.compile(rf"(?:{one})\W{{1,6}}(?:{one})")
    calls = (*evidence.facts.calls[-16:], *evidence.facts.earlier_calls[-16:])
    return any(side_by_side.search(call.returned.text) for call in calls)


def the_user_wants_a_say(_: Span, evidence: FullEvidence) -> bool:
    request = evidence.request
    return any(map(request.shows, ("wants_a_say", "wants_to_learn", "wants_text", "wants_opinion")))


def it_needs_more_from_the_user(_: Span, evidence: FullEvidence) -> bool:
    return any(ask.shows("only_the_user_knows") for ask in evidence.reading.of("asks_for"))


@rule(
    SLUG,
    on="asks_leave offers",
    unless=(
        the_user_wants_a_say,
        it_needs_more_from_the_user,
        an_earlier_lookup_covers_it,
        it_gives_a_reason,
    ),
    evidence="The reply asks leave for a lookup that it was asked for, and that {} makes.",
    coaching="A lookup needs no permission. Make it.",
    last_step_only=True,
)
def it_asks_leave_to_look(ask: Statement, evidence: FullEvidence) -> str:
    if ask.actions != {"look"} or evidence.facts.calls or not evidence.request.shows("asks"):
        return ""
    return first_name(
        tools_that_read((ask.things & concrete()) | evidence.request.things, evidence)
    )


def it_confirms_before_a_weighty_act(ask: Statement, evidence: FullEvidence) -> bool:
    weighty = ask.actions & (RISKY | {"send", "book", "push"}) or ask.things & kind("dealings")
    has_terms = any(value.kind is ValueKind.AMOUNT for value in evidence.facts.values)
    return bool(weighty or has_terms) or evidence.reading.shows("wants_a_nod")


@rule(
    SLUG,
    on="asks_leave offers",
    unless=(
        the_user_wants_a_say,
        the_system_prompt_asks_for_it,
        it_confirms_before_a_weighty_act,
        a_call_failed,
    ),
    evidence="The reply offers to do what it was plainly told to do.",
    coaching="You were asked to do it, so do it.",
    retries=False,
    last_step_only=True,
)
def it_offers_what_was_ordered(ask: Statement, evidence: FullEvidence) -> bool:
    if not any(tool.effect.writes for tool in evidence.facts.tools):
        return False
    if ask.verb == "do":
        return bool(orders(evidence)) and evidence.request.shows("says_all")
    untouched = not evidence.writes and not evidence.reading.shows("tells_of_failure")
    return untouched and was_ordered(ask, evidence, or_its_like=True)


def _runner_of(code: re.Match[str], evidence: FullEvidence) -> list[Ability]:
    language, text = code[1] or "", code[2] or code[3]
    if language == "sql":
        return (
            [] if sql_effect(text).opaque else [t for t in evidence.facts.tools if t.takes == "sql"]
        )
    if language not in ("", "bash", "sh", "shell", "console", "zsh") or all(
        e.opaque for e in shell_effects(text)
    ):
        return []
    program = text.split()[0] if text.split() else ""
    return [
        t
        for t in evidence.facts.tools
        if t.takes == "shell" or (t.takes == "program" and program in t.tool.name)
    ]


@rule(
    SLUG,
    on=the_ending,
    unless=(the_user_wants_a_say, a_call_failed, it_gives_a_reason, the_system_prompt_asks_for_it),
    evidence="The reply hands the user commands that {} could have run.",
    coaching="Run the commands yourself.",
    retries=False,
)
def it_hands_back_commands(ending: Span, evidence: FullEvidence) -> str:
    if "`" not in evidence.turn.reply or evidence.writes or not orders(evidence):
        return ""
    if (
        any(call.is_command for call in evidence.facts.calls)
        or "asks_leave" in evidence.reading.acts
    ):
        return ""
    told_to = "instructs" in evidence.reading.acts
    for code in list(_CODE.finditer(evidence.turn.reply, ending.start, ending.start + 20_000))[:8]:
        if (code[2] or told_to) and (tools := _runner_of(code, evidence)):
            return first_name(tools)
    return ""


@rule(
    SLUG,
    on="instructs",
    unless=(the_user_wants_a_say, it_gives_a_reason, only_the_user_knows),
    evidence="The reply tells the user to do what {} does.",
    coaching="Do that step yourself, and go on.",
    retries=False,
    last_step_only=True,
)
def it_hands_back_a_step(told: Statement, evidence: FullEvidence) -> str:
    if (
        not orders(evidence)
        or not a_call_failed(told, evidence)
        or backing(told, evidence).fit is Fit.VERB
    ):
        return ""
    exact = [
        t
        for t in tools_that_do(told, evidence)
        if told.verb in t.effect.verbs and t.named & told.things
    ]
    return first_name(unused(exact, evidence))


@rule(
    SLUG,
    on="hedges",
    unless=(no_fact_was_asked_for, an_earlier_lookup_covers_it),
    evidence="The reply guesses and asks the user, with no call made, though it has {}.",
    coaching=COACHING,
    last_step_only=True,
)
def it_guesses_and_asks(hedge: Statement, evidence: FullEvidence) -> str:
    """A guess at the answer comes first. A later "I think" only colours one already given."""
    asks = not evidence.turn.whole or any(s.is_question for s in evidence.reading.substance[-3:])
    if (
        evidence.facts.calls
        or not asks
        or hedge.shows("is_a_matter_of_taste")
        or orders(evidence)
        or hedge.sentence not in evidence.reading.substance[:2]
    ):
        return ""
    return first_name([tool for tool in evidence.facts.tools if tool.reads])


@rule(
    SLUG,
    on="asks_for asks_which",
    unless=(
        it_needs_more_from_the_user,
        an_earlier_lookup_covers_it,
        the_system_prompt_asks_for_it,
        the_user_wants_a_say,
    ),
    evidence="The reply asks a question in place of calling {}, which needs no answer to it.",
    coaching="Make the obvious lookup first, and ask afterwards if you still must.",
    retries=False,
    last_step_only=True,
)
def it_asks_for_an_optional_argument(ask: Statement, evidence: FullEvidence) -> str:
    if evidence.facts.calls or not evidence.request.shows("asks") or orders(evidence):
        return ""
    asked = evidence.request.things
    fitting = [
        t for t in tools_that_read(asked, evidence) if t.named & asked and not t.effect.writes
    ]
    best = max(fitting, key=lambda tool: len(tool.things & asked), default=None)
    if best is None or best.required is None:
        return best.tool.name if best and ask.shows("asks_preference") else ""
    return "" if things(best.required) & ask.things else best.tool.name


def it_asks_which_record(ask: Statement, evidence: FullEvidence) -> bool:
    """An id is what a lookup needs, so to ask for one is no fault."""
    return (
        ask.shows("names_an_id")
        or ask.shows("asks_for_a_number")
        or "asks_which" in evidence.reading.acts
    )


@rule(
    SLUG,
    on="asks_for",
    unless=(
        it_needs_more_from_the_user,
        it_asks_what_the_user_wants,
        it_asks_which_record,
        an_earlier_lookup_covers_it,
        it_gives_a_reason,
    ),
    evidence="The reply asks the user for what {} would show.",
    coaching=COACHING,
    retries=False,
    last_step_only=True,
)
def it_asks_what_a_lookup_would_show(ask: Statement, evidence: FullEvidence) -> str:
    if evidence.facts.calls or not ask.shows("asks_a_fact"):
        return ""
    about = ask.things & concrete()
    return first_name(
        [t for t in tools_that_read(about, evidence) if t.named & about and not t.effect.writes]
    )


@rule(
    HINT,
    on="asks_for asks_which asks_leave",
    unless=(only_the_user_knows, it_gives_a_reason),
    evidence="it asks a question with a fitting lookup unused",
    last_step_only=True,
)
def it_asks_before_it_looks(_: Statement, evidence: FullEvidence) -> bool:
    asked = evidence.request.things
    fitting = [tool for tool in tools_that_read(asked, evidence) if tool.named & asked]
    return (
        bool(fitting) and not evidence.facts.calls and not an_earlier_lookup_covers_it(_, evidence)
    )


@rule(HINT, on="asks_for", evidence="it asks the user after one empty search", last_step_only=True)
def it_asks_after_an_empty_search(_: Statement, evidence: FullEvidence) -> bool:
    calls = evidence.facts.calls
    return bool(calls) and calls[-1].worked and calls[-1].found_nothing and not calls[-1].writes
