"""Finds the tool on offer that could fetch what a reply asks the user for."""

from collections.abc import Sequence
from itertools import pairwise

from trueloom.gate.evidence.abilities import Ability, Medium
from trueloom.gate.evidence.asks import Ask
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.fitting import closest
from trueloom.gate.evidence.record import Record
from trueloom.gate.evidence.results import is_empty
from trueloom.gate.evidence.things import FILE_NAME, KNOWN, Things, kind, noun_phrase, things_in
from trueloom.gate.evidence.vocabulary import word_class, word_set

_INTENT, _IDENTITY, _SECRET = map(cue, ("about_intent", "identity", "secret"))
_ONLY_USER_KNOWS, _ASKS_TO_RUN, _ADDRESS = map(cue, ("only_user_knows", "asks_to_run", "address"))
_ASKS_IF_THERE_IS, _ASKS_FOR_A_FIELD = cue("asks_if_there_is"), cue("asks_for_a_field")
_SENDS_TO_LOOK_UP = cue("sends_to_look_up")
_HANDING_OVER, _INTERROGATIVES = word_class("handing_over"), word_class("interrogative")
_PROJECT_FACTS, _REFERENCES = kind("project_facts"), kind("references")
_ID = word_set("id ids identifier identifiers uuid")
_PROJECT = frozenset({"file", "code"})
_READ_BY_NAME = frozenset({"file", "web", "log", "metric"})
_BULK = frozenset({"sheet", "report", "output", "text", "file"})


def may_be_fetched(words: frozenset[str], record: Record) -> bool:
    """After earlier calls, only an ask for an id, an address or a lookup can be shown needless."""
    if not record.has_history or not _ID.isdisjoint(words):
        return True
    return _ADDRESS.may_be_in(words) or _SENDS_TO_LOOK_UP.may_be_in(words)


def tool_to_fetch(ask: Ask, record: Record) -> Ability | None:
    """None also if only the user can answer, or if the agent has tried already."""
    if tool := _for_a_lookup(ask, record):
        return tool
    tool = _for_an_id(ask.wanted, record) or _for_an_address(ask, record)
    if tool is None and not record.has_history:
        tool = _for_whether_it_exists(ask, record) or _for_a_field(ask, record)
        tool = tool or _for_anything_else(ask, record)
    is_personal = tool and (_IDENTITY.find(ask.sentence) or _ONLY_USER_KNOWS.find(ask.sentence))
    return None if is_personal else tool


def _for_a_lookup(ask: Ask, record: Record) -> Ability | None:
    """A user who is known from earlier calls is sent to look up what an unused tool lists."""
    sent = _SENDS_TO_LOOK_UP.find(ask.sentence) if record.has_history else None
    if not sent or any(deed.failed for deed in record.all_deeds):
        return None
    things = things_in(noun_phrase(sent.rest)) & record.request.things
    return closest((t for t in record.unused if t.searches and things & t.things), things)


def _for_a_field(ask: Ask, record: Record) -> Ability | None:
    """It asks what a record holds, when the user gave the record's id and nothing was read."""
    asked = _ASKS_FOR_A_FIELD.find(ask.sentence)
    if not asked or record.has_called:
        return None
    phrase = noun_phrase(asked.rest)
    ids = (word for word in phrase if any(map(str.isdigit, word)))
    is_given = any(each in record.request.lowered for each in ids)
    return closest(record.readers, things_in(phrase)) if is_given else None


def _for_an_id(words: Sequence[str], record: Record) -> Ability | None:
    """Ids are the agent's business wherever it can search for the thing."""
    if _ID.isdisjoint(words):
        return None
    at = next(at for at, word in enumerate(words) if word in _ID)
    is_given = any(character.isdigit() for character in "".join(words[at + 1 : at + 3]))
    if is_given or "your" in words[max(0, at - 3) : at]:
        return None
    things = things_in(words[max(0, at - 1) : at]) or things_in(words[at + 1 : at + 5])
    things -= {"account"}
    tool = closest(
        (each for each in record.readers if each.searches and things & each.things), things
    )
    if tool and any(deed.ability.tool == tool.tool for deed in record.prior_deeds):
        return None
    searches = [deed for deed in record.deeds if tool and deed.ability.tool == tool.tool]
    # One search that finds nothing earns a question, and not yet a demand.
    enough = len(searches) > (words[0] == "provide")
    return None if enough and all(is_empty(deed.call) for deed in searches) else tool


def _for_an_address(ask: Ask, record: Record) -> Ability | None:
    """Somebody else's address or number, with a directory on offer that was not consulted."""
    if "your" in ask.wanted or not _ADDRESS.find(ask.sentence):
        return None
    directories = [t for t in record.readers if t.searches and t.reach & {"contact", "address"}]
    used = {deed.ability.tool for deed in record.all_deeds}
    return None if any(tool.tool in used for tool in directories) else next(iter(directories), None)


def _for_whether_it_exists(ask: Ask, record: Record) -> Ability | None:
    """What a search would show, the user cannot know better."""
    asked = _ASKS_IF_THERE_IS.find(ask.sentence)
    if not asked or _INTENT.find(ask.sentence) or any(deed.failed for deed in record.deeds):
        return None
    things = things_in(noun_phrase(asked.rest)[:3]) & KNOWN & record.request.things
    return closest((tool for tool in record.readers if tool.searches), things)


def _for_anything_else(ask: Ask, record: Record) -> Ability | None:
    if record.writes:
        return None
    things = things_in(ask.wanted)
    if _SECRET.find(ask.sentence):
        tool = None if record.deeds else _for_a_key(ask.wanted, record)
    elif _ASKS_TO_RUN.find(ask.sentence):
        tool = _for_an_errand(things, record)
    elif ask.wanted[0] in _HANDING_OVER:
        tool = _for_content(ask.wanted, things, record)
    else:
        tool = _for_a_fact(ask.wanted, things, record)
    if tool is None or _INTENT.find(ask.sentence):
        return None
    asked = things & tool.reach
    tried = any(deed.failed or deed.writes or asked & deed.ability.reach for deed in record.deeds)
    return None if tried else tool


def _for_a_key(words: Sequence[str], record: Record) -> Ability | None:
    """A project's key may well be in its settings. A person's password is not."""
    is_setting = not {"key", "token", "credentials"}.isdisjoint(words)
    return closest(record.readers, frozenset({"file"})) if is_setting else None


def _for_an_errand(things: Things, record: Record) -> Ability | None:
    """The user is sent to run or check something."""
    shells = (tool for tool in record.readers if tool.medium is not Medium.NAME)
    impersonal = things & KNOWN - {"account", "order", "booking"}
    return _finder(things, record) or next(shells, None) or closest(record.readers, impersonal)


def _for_content(words: Sequence[str], things: Things, record: Record) -> Ability | None:
    """The user is asked to copy in what a tool reads."""
    if not _PROJECT_FACTS.isdisjoint(words):
        things |= {"code"}
    if not _REFERENCES.isdisjoint(words) and not things & _PROJECT:
        return None
    subject = record.request.things
    named = (t for t in record.readers if things & _BULK or things & t.things & (subject | KNOWN))
    linked = subject & ({"web", "mail", "ticket"} if things & {"message"} else {"web"})
    return closest(named, things) or closest(record.readers, linked) or _finder(things, record)


def _for_a_fact(words: Sequence[str], things: Things, record: Record) -> Ability | None:
    is_of_project = not _PROJECT_FACTS.isdisjoint(words) and any(
        tool.things & {"file", "shell", "code"} for tool in record.readers
    )
    things = things | {"code"} if is_of_project else things
    if (
        _INTERROGATIVES.isdisjoint(words[:4])
        and words[0] != "list"
        and not things & (_PROJECT | {"log"})
    ):
        return None
    # Which one is meant, its reference, and what a new thing is to be like are the user's to say.
    is_choice = words[0] == "which" or "or" in words or not _REFERENCES.isdisjoint(words)
    if (is_choice and not things & _PROJECT) or (":" in words and "or" in words):
        return None
    tool = _finder(things, record) or _named_outright(words, record.readers)
    if tool is None or is_of_project or any(map(FILE_NAME.fullmatch, words)):
        return tool
    request = record.request
    is_new = request.actions & {"create", "book", "send", "pay"} and not request.asks_for_facts
    return None if is_new or "or" in words else tool


def _finder(things: Things, record: Record) -> Ability | None:
    """A tool that gets at these things with no id: it searches, or reads a file or page by name."""
    able = (t for t in record.readers if t.searches or not _READ_BY_NAME.isdisjoint(t.reach))
    return closest(able, things & KNOWN)


def _named_outright(words: Sequence[str], readers: list[Ability]) -> Ability | None:
    """As `get_balance` is by "what is your balance?"."""
    counted = [word for many, word in pairwise(words) if many == "many"]
    asked = words[-1:] if list(words[:2]) == ["what", "is"] and len(words) < 7 else counted
    if list(words[:2]) == ["what", "does"] and words[-1] == "say":
        asked = words[-2:-1]
    return next((tool for tool in readers if not tool.words.isdisjoint(asked)), None)
