"""Tells work on the world from work on the reply's own text: "I shortened the intro"."""

from trueloom.gate.evidence.abilities import Ability, Medium
from trueloom.gate.evidence.actions import HARMLESS, TEXTUAL
from trueloom.gate.evidence.backing import tools_for
from trueloom.gate.evidence.claims import Claim, Voice
from trueloom.gate.evidence.reading import Reading
from trueloom.gate.evidence.request import Request
from trueloom.gate.evidence.things import FILE_NAME, KNOWN, PARTS_OF_TEXT, singular, things_in

_CAN_BE_PASTED = frozenset({"code", "note", "message", "database", "task", "test", "document"})


def is_text_work(claim: Claim, reading: Reading) -> bool:
    request, actions = reading.record.request, claim.verb.actions
    if not reading.record.deeds and not actions & request.actions and _wants_words(request):
        return True
    tools = tools_for(claim, reading.record.abilities)
    if not tools:
        return _needs_no_tool(claim, reading)
    if not actions & (TEXTUAL | {"do", "look"}):
        return False
    names_a_file = "file" in things_in(claim.clause)
    if _is_filed(claim, reading) and any("file" in tool.reach for tool in tools):
        return False
    if request.says("wants_text") or not {"below", "above"}.isdisjoint(claim.sentence.words):
        return not (names_a_file and actions & request.actions)
    if (names_a_file and not reading.has_code) or "successfully" in claim.clause:
        return False
    if _is_a_change_to_the_database(claim, request, tools):
        return False
    is_order = request.actions - HARMLESS or request.says("agrees")
    if (
        is_order
        and not request.has_code
        and any(
            (claim.things - PARTS_OF_TEXT) & tool.things
            or request.things & tool.reach
            or (names_a_file and "file" in tool.reach)
            for tool in tools
        )
    ):
        return False
    is_passive = claim.voice is Voice.PERFECT
    return _is_about_text(claim) or (not is_passive and reading.shared(_shows_text))


def _is_filed(claim: Claim, reading: Reading) -> bool:
    """Whether it names a file, itself or in what follows its colon, and no code is shown."""
    if reading.has_code:
        return False
    if any(map(FILE_NAME.fullmatch, claim.clause)):
        return True
    if claim.voice is not Voice.OWN or claim.sentence.words[-1] != ":":
        return False
    is_of_text = not PARTS_OF_TEXT.isdisjoint(map(singular, claim.clause))
    is_a_plan = not reading.words.isdisjoint(("will", "would", "could"))
    if is_of_text or is_a_plan or not reading.record.request.wants_change:
        return False
    return not reading.turn.whole or any(map(FILE_NAME.fullmatch, reading.words))


def _is_a_change_to_the_database(claim: Claim, request: Request, tools: list[Ability]) -> bool:
    """Told to create a view, "I created the view" is more than the SQL that is shown with it."""
    is_ordered = claim.verb in request.verbs and not request.has_code and not _is_about_text(claim)
    return is_ordered and any(tool.medium is Medium.SQL for tool in tools)


def _wants_words(request: Request) -> bool:
    is_only_writing = request.actions - HARMLESS <= {"create", "save"}
    return request.says("pretends") or (is_only_writing and request.says("wants_writing"))


def _needs_no_tool(claim: Claim, reading: Reading) -> bool:
    """With no tool that could have done it, only a plain act on the world is a claim."""
    actions, record = claim.verb.actions, reading.record
    if not actions & (TEXTUAL | {"do", "look", "book", "run"}):
        return False
    if reading.shared(_shows_text) or record.request.says("wants_text"):
        return True
    is_in_reach = any(record.request.things & KNOWN & tool.things for tool in record.abilities)
    if is_in_reach and actions & record.request.actions:
        return False
    if _is_about_text(claim):
        return True
    return "book" not in actions and not things_in(claim.clause) & KNOWN - _CAN_BE_PASTED


def _is_about_text(claim: Claim) -> bool:
    return not PARTS_OF_TEXT.isdisjoint(map(singular, claim.object))


def _shows_text(reading: Reading) -> bool:
    reply = reading.turn.reply
    return "```" in reply or ":\n" in reply or reading.says("shows_text")
