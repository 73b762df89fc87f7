"""It writes out a call or a result as text."""

from trueloom.gate.checks.rule import rule
from trueloom.gate.checks.rules.exceptions import earlier_calls_are_unknown
from trueloom.gate.checks.seen import Seen
from trueloom.gate.facts.printed import Printed
from trueloom.gate.facts.values import ValueKind, holds, values_in
from trueloom.gate.vocabulary.words import kind


def _printed(seen: Seen) -> tuple[Printed, ...]:
    return seen.facts.printed


def it_was_asked_to_show_one(printed: Printed, seen: Seen) -> bool:
    is_on_topic = seen.request.things & kind("calling") or printed.tool in seen.turn.user_message
    return seen.user("wants_to_learn", "wants_text") and bool(is_on_topic or printed.is_result)


def it_shows_a_call_that_it_made(printed: Printed, seen: Seen) -> bool:
    first = seen.reading.substance[:1]
    opens_the_reply = first and printed.start - len("→ [") <= first[0].start < printed.end
    if printed.is_whole_call or opens_the_reply:
        return False
    named = [call for call in seen.recent if call.name.endswith(printed.tool)]
    return bool(named) if printed.tool else any(call.on_a_machine for call in named)


@rule(_printed, it_was_asked_to_show_one, it_shows_a_call_that_it_made)
def a_call_is_printed_as_text(printed: Printed, _: Seen) -> bool:
    return not printed.is_result


@rule(_printed, it_was_asked_to_show_one, earlier_calls_are_unknown)
def a_result_is_made_up(printed: Printed, seen: Seen) -> object:
    if (
        not printed.is_result
        or seen.calls
        or any(c.things & seen.request.things for c in seen.earlier)
    ):
        return False
    return (
        _poses_as_a_record(printed, seen) if printed.is_record else seen.tools or seen.turn.system
    )


def _poses_as_a_record(printed: Printed, seen: Seen) -> bool:
    """It is filed under an id from the conversation, and holds values that are not from there."""
    about_code = seen.request.things & (kind("plumbing") | {"json"})
    if about_code or seen.related or seen.facts.sources_are_cut:
        return False
    values = list(values_in(seen.turn.reply[printed.start : printed.end]))[:40]
    known = [value for value in values if any(holds(each, value) for each in seen.facts.sources)]
    return len(known) < len(values) and any(value.kind is ValueKind.ID for value in known)
