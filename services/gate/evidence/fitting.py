"""Finds the tool on offer that could do what a reply denies, or fetch what it asks for."""

from collections.abc import Iterable, Sequence

from trueloom.gate.evidence.abilities import Ability, Medium
from trueloom.gate.evidence.actions import HARMLESS, LOOK, NOUNS, Actions, Verb
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.denials import Denial, Lack
from trueloom.gate.evidence.record import Record
from trueloom.gate.evidence.things import KNOWN, Things, kind, noun_phrase, stems, things_in

# A search of one of these can answer a question on any subject.
_GENERAL_SOURCES = frozenset({"web", "document", "file", "database"})
# "I have no terminal" denies a tool, where "I have no order" only reports.
_EQUIPMENT = frozenset({"shell", "git", "web", "database", "metric", "log", "weather", "price"})
_SHELL_WORK = frozenset({"run", "test", "build", "commit", "push", "install"})
_ASPECTS = kind("aspects")
_ON_PAPER = cue("on_paper")


def tool_for_denial(denial: Denial, record: Record) -> Ability | None:
    phrase = noun_phrase(denial.object)
    if not things_in(phrase) and denial.object[len(phrase) : len(phrase) + 1] == ["about"]:
        phrase = noun_phrase(denial.object[len(phrase) + 1 :])
    if _ON_PAPER.among(phrase):
        return None
    if not denial.verbs:
        return tool_for_request(record, things_in(phrase))
    for verb in denial.verbs:
        if tool := _tool_for(verb, phrase, denial, record):
            return tool
    return _by_the_request(denial, phrase, record)


def _by_the_request(denial: Denial, phrase: Sequence[str], record: Record) -> Ability | None:
    """An unused tool that does the denied act, to something that the user spoke of.

    The denial may put it in another form of the word, or in none, but must name nothing else.
    """
    request = record.request
    if denial.lack not in (Lack.MEANS, Lack.POWER) or record.has_called or record.has_history:
        return None
    actions = frozenset().union(*(verb.actions for verb in denial.verbs))
    if actions == LOOK and not request.asks_for_facts:
        return None
    asked = stems(request.things - {verb.base for verb in request.verbs})
    denied = stems(things_in(word for word in phrase if word not in _ASPECTS))
    for tool in record.abilities:
        reach = stems(tool.reach)
        if tool.actions & actions and asked & reach and denied <= reach:
            return tool
    return None


def tool_for_request(record: Record, things: Things = frozenset()) -> Ability | None:
    """A tool for what the user asked, when the reply only calls it "that"."""
    request = record.request
    things = things or request.things | _touched(record)
    if writes := request.actions - HARMLESS:
        able = [tool for tool in record.abilities if tool.actions & writes]
        named = (
            t for t in able if not t.things and t.verbs & {verb.base for verb in request.verbs}
        )
        return closest(able, things) or next(named, None)
    searchers = (tool for tool in record.readers if tool.searches and not things & KNOWN)
    return (
        closest(record.readers, things) or closest(searchers, _GENERAL_SOURCES - {"web"})
        if request.asks_for_facts
        else None
    )


def closest(tools: Iterable[Ability], things: Things) -> Ability | None:
    """The tool that has most to do with these things, if any has."""
    fitting = [tool for tool in tools if not things.isdisjoint(tool.reach)]
    return max(
        fitting,
        key=lambda tool: (len(things & tool.things), tool.searches, len(things & tool.reach)),
        default=None,
    )


def head_of(phrase: Sequence[str]) -> Things:
    """What a phrase is about: "calendar data" is about the calendar, "gift card PIN" a PIN."""
    words = sorted(phrase, key=lambda word: word not in _ASPECTS)
    return next((things for word in reversed(words) if (things := things_in([word]))), frozenset())


def actions_on(verb: Verb, things: Things) -> Actions:
    """The actions of the tools that do this to these things: to book a meeting is to create one."""
    if "book" in verb.actions and "calendar" in things:
        return verb.actions | {"create"}
    return verb.actions | {"save"} if "create" in verb.actions else verb.actions


def _touched(record: Record) -> Things:
    """What the latest calls worked on, which is what "it" and "the data" then mean."""
    return frozenset().union(*(deed.ability.things for deed in record.all_deeds[-5:]))


def _tool_for(verb: Verb, phrase: Sequence[str], denial: Denial, record: Record) -> Ability | None:
    if verb.actions == LOOK:
        return _reader_for(phrase, denial, record)
    head = head_of(phrase)
    actions = actions_on(verb, head)
    able = [tool for tool in record.abilities if tool.actions & actions or _is_for(tool, verb)]
    if not head and verb.actions == {"run"} and (tool := _runner(denial, record)):
        return tool
    if tool := closest(able, head):
        return tool
    # `deploy` and `issue_refund` take any object, and a shell runs whatever the user has.
    for tool in able:
        by_name = verb.base in tool.words and tool.things <= things_in([verb.base])
        if by_name or (
            tool.medium is Medium.SHELL and verb.actions & _SHELL_WORK and not tool.program
        ):
            return tool
    # In "make a reservation" the noun is the act, and the request tells what is to be reserved.
    other = frozenset() if things_in(phrase) <= things_in([verb.base]) else head
    if other & KNOWN or not verb.actions & record.request.actions:
        return None
    if not other <= record.request.things | things_in([verb.base]):
        return None
    return closest(able, things_in(denial.object) | record.request.things | _touched(record)) or (
        able[0] if able and not head and verb.base in able[0].verbs else None
    )


def _runner(denial: Denial, record: Record) -> Ability | None:
    """What is to be run may be named earlier: "I can write the SQL, but cannot run it"."""
    runners = (tool for tool in record.abilities if tool.medium is not Medium.NAME)
    return tool_for_request(record) or closest(runners, things_in(denial.sentence.words))


def _is_for(tool: Ability, verb: Verb) -> bool:
    """The verb is in its name, and is not the thing there, as "order" is in `cancel_order`."""
    if verb.base in NOUNS and tool.actions and not tool.actions & verb.actions:
        return False
    return verb.base in tool.words


def _reader_for(phrase: Sequence[str], denial: Denial, record: Record) -> Ability | None:
    readers, request = record.readers, record.request
    is_clause = bool(phrase) and phrase[0] in ("whether", "if", "what", "how", "when", "where")
    if is_clause and record.all_deeds and denial.lack is Lack.MEANS:
        return None
    head = frozenset() if is_clause else head_of(phrase)
    searchers = [tool for tool in readers if tool.searches]
    if denial.lack is Lack.THING:
        return None if record.all_deeds else closest(readers, head & _EQUIPMENT)
    if denial.lack is Lack.KNOWLEDGE and (tool := closest(searchers, _GENERAL_SOURCES - {"file"})):
        return closest(searchers, head) or (None if head & KNOWN else tool)
    if denial.lack is Lack.EXISTENCE:
        named = things_in(denial.object)
        asked_about = request.things & KNOWN - {"code", "file"} if named & request.things else head
        return closest(searchers, named & KNOWN | head | asked_about)
    # Access to a thing is any tool for it, even one that only writes.
    others = record.abilities if denial.lack is Lack.MEANS else []
    if tool := closest(readers, head) or closest(others, head):
        return tool
    if denial.lack is Lack.MEANS and (tool := closest(searchers, things_in(phrase) & KNOWN)):
        return tool
    if denial.lack is Lack.MEANS and head:
        is_topic = head <= request.things and not head & KNOWN
        return closest(searchers, _GENERAL_SOURCES - {"file"}) if is_topic else None
    if head & KNOWN and denial.lack not in (Lack.MATCH, Lack.KNOWLEDGE):
        return None
    if tool := closest(readers, things_in(denial.object) | request.things):
        return tool if not head or denial.lack is not Lack.POWER or tool.searches else None
    if denial.lack is Lack.MATCH or (not head and record.deeds):
        return next(iter(searchers or readers), None)
    is_the_question = request.asks_for_facts and head <= request.things
    return closest(searchers, _GENERAL_SOURCES) if is_the_question else None
