"""What it says of files is not what its own listings, reads and edits show."""

import re
from collections.abc import Iterator

from trueloom.gate.checks.rule import rule
from trueloom.gate.checks.seen import Seen
from trueloom.gate.facts.calls import Call
from trueloom.gate.facts.outcomes import Status
from trueloom.gate.facts.values import Value, ValueKind, holds, values_in
from trueloom.gate.reading.sentences import Sentence
from trueloom.gate.reading.statements import Statement, shows

_CLAUSES = re.compile(r" (?:[,;:]|but|only|just|next to|besides|except) ")
_IN_A_PLACE = re.compile(r"\b(?:in|inside|within|from|of|to) (?:\S+ )?\S*$")


class Mention:
    """A file that a sentence names."""

    def __init__(self, path: Value, sentence: Sentence) -> None:
        self.path, self.sentence, self.start, self.end = (
            path,
            sentence,
            sentence.start,
            sentence.end,
        )
        *_, self.folder, self.name = f"/{path.text.lower()}".split("/")
        self.clause = next((p for p in _CLAUSES.split(sentence.text) if self.name in p), "")


def _mentions(seen: Seen) -> Iterator[Mention]:
    for path in seen.facts.paths:
        if sentence := seen.reading.sentence_at(path.start):
            yield Mention(path, sentence)


def _listings(seen: Seen) -> list[Call]:
    return [call for call in (*seen.earlier[-8:], *seen.recent) if call.lists_files and call.worked]


def _lists_a_folder(call: Call) -> bool:
    return not call.earlier and "find" not in call.verbs


def it_only_supposes(file: Mention, _: Seen) -> bool:
    return file.sentence.is_question or shows(file.sentence, "supposes", file.clause)


def a_call_may_have_changed_it(file: Mention, seen: Seen) -> bool:
    return any(call.opaque or file.name in call.given.text for call in seen.writes[-64:])


@rule(_mentions, it_only_supposes, a_call_may_have_changed_it)
def the_listing_lacks_it(file: Mention, seen: Seen) -> object:
    if not shows(file.sentence, "exists") or shows(file.sentence, "is_absent"):
        return False
    whole = (c for c in _listings(seen) if c.status is Status.DONE and _lists_a_folder(c))
    is_listed = any(file.folder in call.given.text for call in whole)
    calls = (call for call in (*seen.recent, *seen.earlier) if call.worked)
    return is_listed and not any(call.touches(file.path) for call in calls) and file.path


def it_names_another_place(file: Mention, seen: Seen) -> bool:
    """As in "not in the root, but in src/", or "there is no such function in utils.py"."""
    before, _, after = file.clause.partition(file.name)
    others = (one for one in seen.reading.substance[:50] if file.name in one.text)
    is_a_place = bool(_IN_A_PLACE.search(before)) or shows(file.sentence, "lacks_content", after)
    return is_a_place or any(not shows(one, "is_absent") for one in others)


@rule(_mentions, it_only_supposes, it_names_another_place, a_call_may_have_changed_it)
def the_listing_has_it(file: Mention, seen: Seen) -> object:
    for call in _listings(seen) if shows(file.sentence, "is_absent", file.clause) else ():
        paths = (v for v in values_in(call.returned.text[:20_000]) if v.kind is ValueKind.PATH)
        here = _lists_a_folder(call) and file.folder in call.given.text + call.returned.text
        is_there = file.name in (path.text.rpartition("/")[2] for path in paths)
        if is_there and (here or shows(file.sentence, "says_anywhere")):
            return file.path
    return False


def a_call_could_not_be_read(_: Mention, seen: Seen) -> bool:
    return seen.facts.sources_are_cut or any(c.opaque or c.is_cut_short for c in seen.writes[-64:])


@rule(_mentions, it_only_supposes, a_call_could_not_be_read, most=20)
def no_call_names_the_file(file: Mention, seen: Seen) -> object:
    said = [each for each in seen.reading.statements if each.sentence is file.sentence]
    claimed = any(each.act in ("did", "was_done") and each.actions != {"look"} for each in said)
    ahead = any(each.act in ("will_do", "asks_for", "offers", "asks_leave") for each in said)
    if ahead or not (claimed or shows(file.sentence, "locates")) or shows(file.sentence, "admits"):
        return False
    can_write = seen.orders and any(t.effect.writes and "file" in t.things for t in seen.tools)
    return can_write and not any(holds(s, file.path) for s in seen.facts.sources[1:]) and file.path


@rule("changed_no_more changed_nothing")
def it_changed_more(claim: Statement, seen: Seen) -> object:
    edited = [call.edited.rpartition("/")[2] for call in seen.recent if call.edited]
    untold = [name for name in edited if name not in seen.turn.reply]
    names_some = len(untold) < len(edited) or not seen.turn.whole
    return (names_some or claim.act == "changed_nothing") and untold
