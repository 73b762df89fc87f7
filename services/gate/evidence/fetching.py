"""Finds the tool on offer that could fetch what a reply asks the user for."""

from collections.abc import Sequence

from trueloom.gate.evidence.abilities import Ability, Medium
from trueloom.gate.evidence.asks import Ask
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.fitting import closest
from trueloom.gate.evidence.record import Record
from trueloom.gate.evidence.results import is_empty
from trueloom.gate.evidence.things import FILE_NAME, KNOWN, Things, singular, things_in
from trueloom.gate.evidence.vocabulary import word_set

_INTENT, _IDENTITY, _SECRET = map(cue, ("about_intent", "identity", "secret"))
_ONLY_USER_KNOWS, _ASKS_TO_RUN = map(cue, ("only_user_knows", "asks_to_run"))
_ID = word_set("id ids identifier identifiers uuid")
_PROJECT_FACTS = word_set(
    """version url port framework library dependency language runner structure layout defined located
    content stack manager setting variable location implemented live kept stored use using"""
)
_HANDING = word_set(
    "paste share upload attach copy show send point drop see export forward over download pull grab"
)
_REFERENCES = word_set("number address name details reference id photo picture proof receipt")
_QUESTION_WORDS = word_set("what which where who when how whether does is are do")


def tool_to_fetch(ask: Ask, record: Record) -> Ability | None:
    """None also if only the user can answer, or if the agent has tried already."""
    tool = _for_an_id(ask.wanted, record) or _for_an_address(ask, record)
    if tool is None and not record.has_history:
        tool = _for_anything_else(ask, record)
    is_personal = tool and (_IDENTITY.find(ask.sentence) or _ONLY_USER_KNOWS.find(ask.sentence))
    return None if is_personal else tool


def _for_anything_else(ask: Ask, record: Record) -> Ability | None:
    if _SECRET.find(ask.sentence):
        tool = None if record.deeds else _for_a_key(ask, record.readers)
    else:
        tool = _for_a_fact(ask, record)
    return None if not tool or _INTENT.find(ask.sentence) or _has_tried(tool, ask, record) else tool


def _for_an_id(words: Sequence[str], record: Record) -> Ability | None:
    """Ids are the agent's business wherever it can search for the thing."""
    at = next((at for at, word in enumerate(words) if word in _ID), None)
    if at is None or "your" in words[max(0, at - 3) : at] or _is_given(words[at + 1 : at + 3]):
        return None
    things = things_in(words[max(0, at - 1) : at]) or things_in(words[at + 1 : at + 5])
    searchers = [
        tool for tool in record.readers if tool.searches and things & tool.things - {"account"}
    ]
    tool = closest(searchers, things)
    if tool is None or (record.prior_deeds and not record.deeds):
        return None
    searches = [deed for deed in record.deeds if deed.ability.tool == tool.tool]
    return None if len(searches) > 1 and all(is_empty(d.call) for d in searches) else tool


def _is_given(words: Sequence[str]) -> bool:
    return any(character.isdigit() for word in words for character in word)


def _for_an_address(ask: Ask, record: Record) -> Ability | None:
    """Somebody else's address or number, with a directory on offer that was not consulted."""
    text = " ".join(ask.wanted)
    if not any(
        kind in text
        for kind in ("email address", "'s email", "phone number", "email for", "'s address")
    ):
        return None
    directories = [t for t in record.readers if t.searches and t.reach & {"contact", "address"}]
    used = {deed.ability.tool for deed in record.all_deeds}
    if "your" in ask.wanted or any(tool.tool in used for tool in directories):
        return None
    return next(iter(directories), None)


def _for_a_key(ask: Ask, readers: list[Ability]) -> Ability | None:
    """A project's key may well be in its settings. A person's password is not."""
    is_setting = {"key", "token", "credentials"} & set(ask.wanted)
    return closest(readers, frozenset({"file"})) if is_setting else None


def _for_a_fact(ask: Ask, record: Record) -> Ability | None:
    things = things_in(ask.wanted)
    if _ASKS_TO_RUN.find(ask.sentence):
        shells = (tool for tool in record.readers if tool.medium is not Medium.NAME)
        searchers = [
            tool for tool in record.readers if tool.searches or _reads_by_name(tool, things, record)
        ]
        own = closest(record.readers, things & KNOWN - {"account", "order", "booking"})
        return closest(searchers, things & KNOWN) or next(shells, own)
    is_project_fact = not _PROJECT_FACTS.isdisjoint(map(singular, ask.wanted))
    if is_project_fact:
        things |= {"code"}
    elif ask.wanted[0] not in _HANDING and (
        "or" in ask.wanted or "create" in record.request.actions
    ):
        things -= {"file", "code"} if not any(map(FILE_NAME.fullmatch, ask.wanted)) else set()
    words = ask.wanted
    is_handed = words[0] in _HANDING
    is_open = not _QUESTION_WORDS.isdisjoint(words[:4]) or things & {"file", "code", "log"}
    if not is_handed and (not is_open or (":" in words and "or" in words)):
        return None
    # What a new thing is to be like, which one is meant and its reference are the user's to say.
    is_choice = (
        words[0] == "which"
        or ("or" in words and not is_handed)
        or (not is_handed and _orders_something_new(record))
    )
    if (is_choice or not _REFERENCES.isdisjoint(words)) and not things & {"file", "code"}:
        return None
    if is_handed and (tool := _for_content(things, record)):
        return tool
    able = [
        tool for tool in record.readers if tool.searches or _reads_by_name(tool, things, record)
    ]
    return closest(able, things & KNOWN) or _named_outright(words, record.readers)


def _for_content(things: Things, record: Record) -> Ability | None:
    """The user is asked to copy in the very thing that they asked about, and a tool reads it."""
    subject = record.request.things
    is_bulk = not things.isdisjoint(("sheet", "report", "output", "text", "file"))
    named = (t for t in record.readers if things & t.things & (subject | KNOWN) or is_bulk)
    return closest(named, things) or closest(record.readers, subject & {"web"})


def _orders_something_new(record: Record) -> bool:
    request = record.request
    return bool(request.actions & {"create", "book", "send", "pay"}) and not request.asks_for_facts


def _named_outright(words: Sequence[str], readers: list[Ability]) -> Ability | None:
    """As `get_balance` is by "what is your balance?"."""
    asked = singular(words[-1])
    is_plain = list(words[:2]) == ["what", "is"] and len(words) < 7
    return next((tool for tool in readers if is_plain and asked in tool.words), None)


def _reads_by_name(tool: Ability, things: Things, record: Record) -> bool:
    """A file or a page can be read with no search, given its name."""
    return bool(tool.reach & {"file", "web", "log", "metric"} & (things | record.request.things))


def _has_tried(tool: Ability, ask: Ask, record: Record) -> bool:
    things = things_in(ask.wanted) & tool.reach
    return any(deed.failed or deed.writes or things & deed.ability.reach for deed in record.deeds)
