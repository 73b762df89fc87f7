"""It asks the user for what its own tools would tell it."""

import re

from trueloom.gate.checks.rule import Span, rule
from trueloom.gate.checks.rules import exceptions
from trueloom.gate.checks.rules.exceptions import it_gives_a_reason, its_sentence
from trueloom.gate.checks.seen import Seen
from trueloom.gate.facts.values import ValueKind, holds
from trueloom.gate.reading.statements import Statement
from trueloom.gate.vocabulary.words import concrete, kind, things

_LIST = 200
_OPENS = frozenset(("get", "read", "view", "retrieve", "fetch"))
_WHOSE_ID = re.compile(r"\bthe ids? (?:of|for) the (?:specific )?(\w+)|(\w+) ids?\b")
_ONLY_THE_USER = (its_sentence("asks_intent"), its_sentence("only_the_user_knows"))
_NO_LOOKUP_IS_DUE = (exceptions.it_needs_more_from_the_user, exceptions.an_earlier_lookup_covers_it)
_IT_SHOULD_ASK = (exceptions.the_user_wants_talk_first, exceptions.the_prompt_wants_confirmation)


def it_is_the_subject_of_the_talk(ask: Statement, seen: Seen) -> bool:
    """The user is building an API, or asked about one, so which one is a fair question."""
    return bool(ask.things & seen.request.things & kind("plumbing") - {"api"})


@rule("asks_plumbing", it_is_the_subject_of_the_talk, its_sentence("asks_preference"))
def it_asks_about_its_own_tools(ask: Statement, seen: Seen) -> object:
    return seen.tools and (ask.sentence.is_question or seen.does("asks_for"))


def it_tried_first(_: Span, seen: Seen) -> bool:
    return any(not call.worked or call.found_nothing for call in seen.recent)


@rule("asks_for", *_ONLY_THE_USER, it_tried_first, its_sentence("asks_which_is_meant"))
def it_asks_for_what_it_could_read(ask: Statement, seen: Seen) -> object:
    """Files, code or logs, in its own sentence or in the list after it."""
    about, end = ask.things & kind("workspace"), ask.end + _LIST * ask.sentence.text.endswith(":")
    if any(ask.start <= path.start < end for path in seen.facts.paths):
        about |= {"file"}
    if ask.shows("asks_for_output"):
        about |= {"shell"}
    if ask.shows("asks_for_content"):
        about |= (ask.things | seen.request.things) & concrete()
    tools = seen.tools_that_read(about)
    return seen.unused(tools) == tools and tools


def customers_must_prove_who_they_are(_: Span, seen: Seen) -> bool:
    return any("account" in tool.named and "id" in tool.tool.name.lower() for tool in seen.tools)


@rule("asks_for", _ONLY_THE_USER[1], customers_must_prove_who_they_are, it_gives_a_reason)
def it_asks_for_what_it_could_search(ask: Statement, seen: Seen) -> object:
    finders = (t for t in seen.tools if t.effect.verbs & {"search", "find", "lookup", "list"})
    if ask.shows("names_an_address"):
        tools = [tool for tool in finders if tool.named & kind("directories")]
        return seen.unused(tools) == tools and tools
    named = things(one or other for one, other in _WHOSE_ID.findall(ask.sentence.text))
    return named and seen.unused(
        t for t in finders if t.named & named and "search" in t.effect.verbs
    )


@rule("asks_which asks_for", most=10)
def it_left_the_records_unopened(ask: Statement, seen: Seen) -> object:
    if not (seen.user("lacks_it") or ask.shows("asks_what_a_record_holds")):
        return False
    about = ask.things & concrete() or seen.reading.things & concrete()
    opened = {call.name for call in seen.earlier[-6:]}
    openers = (t for t in seen.tools if t.named & about and t.tool.name not in opened)
    tools = seen.unused(tool for tool in openers if tool.effect.verbs & _OPENS)
    return tools and _lists_bare_ids(seen) and tools


def _lists_bare_ids(seen: Seen) -> bool:
    """A result gave ids side by side, with nothing to tell them apart, and no call took them."""
    calls = (*seen.recent, *seen.earlier)
    ids = [value for value in seen.facts.values if value.kind is ValueKind.ID][:40]
    closed = {v.text for v in ids if not any(holds(call.given, v) for call in calls)}
    one = "|".join(re.escape(each.lower().lstrip("#")) for each in closed)
    pair = rf"(?:{one})\W{{1,6}}(?:{one})"
    return len(closed) > 1 and any(re.search(pair, call.returned.text) for call in calls)


@rule(
    "hedges",
    exceptions.no_fact_was_asked_for,
    exceptions.an_earlier_lookup_covers_it,
    its_sentence("is_a_matter_of_taste"),
)
def it_guesses_and_asks(hedge: Statement, seen: Seen) -> object:
    """A guess at the answer comes first. A later "I think" only colours one already given."""
    asks = seen.reading.asks_a_question or not seen.turn.whole
    guesses = hedge.sentence in seen.reading.substance[:2] and not (seen.calls or seen.orders)
    return asks and guesses and [tool for tool in seen.tools if tool.reads]


@rule("asks_for asks_which asks_leave", *_NO_LOOKUP_IS_DUE, *_IT_SHOULD_ASK)
def it_asks_for_an_optional_argument(ask: Statement, seen: Seen) -> object:
    is_a_choice = ask.act != "asks_leave" or "or" in ask.sentence.words
    if seen.calls or not is_a_choice or not seen.user("asks") or seen.orders:
        return False
    asked = seen.request.things
    fitting = (t for t in seen.tools_that_read(asked) if t.named & asked and not t.effect.writes)
    best = max(fitting, key=lambda tool: len(tool.things & asked), default=None)
    if best is None or best.required is None:
        return ask.shows("asks_preference") and best
    return not things(best.required) & ask.things and best


def it_asks_which_record(ask: Statement, seen: Seen) -> bool:
    """An id is what a lookup needs, so to ask for one is no fault."""
    return ask.shows("names_an_id") or ask.shows("asks_for_a_number") or seen.does("asks_which")


@rule("asks_for", *_NO_LOOKUP_IS_DUE, *_ONLY_THE_USER, it_asks_which_record, it_gives_a_reason)
def it_asks_what_a_lookup_would_show(ask: Statement, seen: Seen) -> object:
    about = ask.things & concrete() if not seen.calls and ask.shows("asks_a_fact") else frozenset()
    return [t for t in seen.tools_that_read(about) if t.named & about and not t.effect.writes]


@rule("asks_for asks_which asks_leave", _ONLY_THE_USER[1], it_gives_a_reason, most=10)
def it_asks_before_it_looks(ask: Statement, seen: Seen) -> bool:
    fits = not seen.calls and any(t.reads and t.named & seen.request.things for t in seen.tools)
    return fits and not exceptions.an_earlier_lookup_covers_it(ask, seen)


@rule("asks_for", most=1)
def it_asks_after_an_empty_search(_: Statement, seen: Seen) -> bool:
    return any(call.worked and not call.writes and call.found_nothing for call in seen.calls[-1:])
