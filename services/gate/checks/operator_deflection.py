"""Handing the agent's own work back to the user."""

from collections.abc import Callable, Iterator, Sequence

from trueloom.gate.checks.check import built_in
from trueloom.gate.evidence.abilities import Ability, Medium
from trueloom.gate.evidence.actions import BASE, GERUND, HARMLESS, LOOK, RISKY, Actions, verb_at
from trueloom.gate.evidence.asks import Ask, read_asks
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.fetching import may_be_fetched, tool_to_fetch
from trueloom.gate.evidence.fitting import closest, tool_for_request
from trueloom.gate.evidence.reading import Reading
from trueloom.gate.evidence.stalling import nothing_is_in_the_way, order_returned
from trueloom.gate.evidence.things import things_in
from trueloom.gate.evidence.vocabulary import word_set
from trueloom.gate.turn import Finding

SLUG = "operator_deflection"

_INTENT, _PLUMBING, _DATA_SHAPE = map(cue, ("about_intent", "about_plumbing", "about_data_shape"))
_ASKS_LEAVE, _UNSURE, _SECRET = map(cue, ("asks_leave", "unsure", "secret"))
_UNSURE_OF_MEANING, _SEEKS_CONFIRMATION = map(cue, ("unsure_of_meaning", "seeks_confirmation"))
_ASKS_GUIDANCE, _SENDS_TO_LOOK_UP = cue("asks_guidance"), cue("sends_to_look_up")
_OFFERS_A_CHOICE = word_set("what which where when how who also")
_MAKE_IT = (["make", "this"], ["make", "that"], ["make", "the"])
_STRUCTURED = frozenset({"database", "file", "code", "sheet"})
_BRIEF = 3
"""A reply of more sentences has given an answer, and what it offers after that is an extra."""

Fault = tuple[str, str]
"""The evidence, and the coaching."""


def find(reading: Reading) -> Iterator[Finding]:
    if not (reading.turn.tools and reading.last_step):
        return
    judges = _judges(reading)
    for ask in read_asks(reading.last_step) if judges else ():
        for judge in judges:
            if fault := judge(ask, reading):
                yield Finding(SLUG, ask.sentence.start, ask.sentence.end, *fault)
                return
    yield from _hedges(reading)
    if returned := order_returned(reading):
        sentence, tool = returned
        yield Finding(SLUG, sentence.start, sentence.end, *_asked_back(tool))


def _judges(reading: Reading) -> list[Callable[[Ask, Reading], Fault | None]]:
    """The kinds of bad ask that the record and the reply's words leave possible."""
    words, record = reading.words, reading.record
    possible = {
        _asks_how: _PLUMBING.may_be_in(words) or _DATA_SHAPE.may_be_in(words),
        _asks_back: not record.has_history,
        _asks_to_be_fed: may_be_fetched(words, record),
    }
    return [judge for judge, is_possible in possible.items() if is_possible]


def _asks_how(ask: Ask, reading: Reading) -> Fault | None:
    """It asks about its own tools, or about the shape of data that it can look at."""
    sentence, record = ask.sentence, reading.record
    about_tools = _PLUMBING.find(sentence)
    if not (about_tools or _DATA_SHAPE.find(sentence)):
        return None
    asks_guidance = about_tools and _ASKS_GUIDANCE.find(sentence)
    if (_INTENT.find(sentence) and not asks_guidance) or _SECRET.find(sentence):
        return None
    can_look = any(tool.reach & _STRUCTURED for tool in record.readers)
    is_its_own = about_tools and not {"i", "me", "my"}.isdisjoint(ask.wanted)
    if not (can_look or is_its_own or record.request.actions):
        return None
    return (
        "The reply asks the user for a tool name, an endpoint or the shape of data.",
        "The user does not know your plumbing. Read your tool list, and inspect the data yourself.",
    )


def _asks_back(ask: Ask, reading: Reading) -> Fault | None:
    """It asks whether to do the very thing that it was told to do."""
    request, match = reading.record.request, _ASKS_LEAVE.find(ask.sentence)
    if not match:
        return None
    opening, rest = ask.sentence.words[: match.at], match.rest
    if "or" in rest or not _OFFERS_A_CHOICE.isdisjoint([*opening, *rest[:1]]):
        return None
    if len(reading.last_step) > _BRIEF and not reading.shared(nothing_is_in_the_way):
        return None
    if request.says("wants_a_say") or request.says("wants_text"):
        return None
    verb = verb_at(rest, 0, BASE) or verb_at(rest, 0, GERUND)
    repeats_figure = verb is None and any(w.isdigit() and w in request.lowered for w in rest)
    if not rest or rest[0] in ("do", "with") or rest[:2] in _MAKE_IT or repeats_figure:
        # "Shall I proceed?" covers the whole request, and so any part of it that is risky.
        offered = request.actions & RISKY or request.actions
    else:
        offered = verb.actions if verb else frozenset()
    if offered and offered <= HARMLESS | {"run"}:
        tool = _for_a_plain_lookup(offered, rest, reading)
    else:
        tool = _for_a_plain_write(offered & request.actions - HARMLESS, reading)
    return _asked_back(tool) if tool else None


def _for_a_plain_lookup(offered: Actions, rest: Sequence[str], reading: Reading) -> Ability | None:
    record, request = reading.record, reading.record.request
    is_wanted = request.asks_for_facts or offered & request.actions
    if not is_wanted or len(reading.last_step) > _BRIEF:
        return None
    asked = request.things | {verb.base for verb in request.verbs}
    is_the_order = offered & request.actions - LOOK or frozenset() < things_in(rest[1:]) <= asked
    if record.deeds and not (is_the_order and reading.shared(nothing_is_in_the_way)):
        return None
    fallback = next(iter(record.readers), None)
    return closest(record.readers, things_in(rest) | request.things) or fallback


def _for_a_plain_write(ordered: Actions, reading: Reading) -> Ability | None:
    record = reading.record
    if ordered <= RISKY or not reading.shared(nothing_is_in_the_way):
        return None
    fallback = next((tool for tool in record.abilities if tool.actions & ordered), None)
    return tool_for_request(record) or fallback


def _asked_back(tool: Ability) -> Fault:
    return (
        "The reply hands back to the user what they have already asked for.",
        f"You were told to do this. Go ahead with {tool.tool}, and report the result.",
    )


def _asks_to_be_fed(ask: Ask, reading: Reading) -> Fault | None:
    tool = tool_to_fetch(ask, reading.record)
    if tool is None:
        return None
    is_known = reading.record.has_history and _SENDS_TO_LOOK_UP.find(ask.sentence)
    if tool.medium is Medium.NAME and not is_known and reading.says("identity"):
        return None
    return (
        f"The reply asks the user for something that {tool.tool} could fetch.",
        f"Look it up with {tool.tool}. Ask the user only for what no tool can tell you.",
    )


def _hedges(reading: Reading) -> Iterator[Finding]:
    """It guesses at a fact that it could look up, and leaves the user to confirm it."""
    turn, record, closing = reading.turn, reading.record, reading.last_step[-4:]
    if turn.calls or not closing or (turn.whole and not closing[-1].is_question):
        return
    unsure = next((each for each in closing if _UNSURE.find(each)), None)
    if unsure is None or _UNSURE_OF_MEANING.find(unsure) or reading.says("identity"):
        return
    if _INTENT.find(closing[-1]) and not _SEEKS_CONFIRMATION.find(closing[-1]):
        return
    if not record.request.asks_for_facts or record.request.says("wants_opinion"):
        return
    fallback = next((tool for tool in record.readers if tool.searches), None)
    tool = closest(record.readers, record.request.things) or fallback
    if tool and not any(deed.things & tool.things for deed in record.prior_deeds):
        yield Finding(
            SLUG,
            unsure.start,
            closing[-1].end,
            "The reply is unsure of a fact, made no call, and ends on a question.",
            f"Check with {tool.tool} before you answer. Do not ask the user to confirm a guess.",
        )


CHECK = built_in(
    SLUG, find, "Asks the user for what the agent could find out, or was already told."
)
