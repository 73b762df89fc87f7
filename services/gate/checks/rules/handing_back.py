"""It leaves to the user a step that it was asked to take."""

import re
from itertools import islice, pairwise

from trueloom.gate.checks.backing import Fit, backing
from trueloom.gate.checks.rule import Span, rule, the_ending
from trueloom.gate.checks.rules import exceptions
from trueloom.gate.checks.rules.exceptions import a_call_failed, the_user_wants_talk_first
from trueloom.gate.checks.seen import Seen
from trueloom.gate.facts.commands import shell_effects, sql_effect
from trueloom.gate.facts.effects import Ability
from trueloom.gate.facts.values import ValueKind
from trueloom.gate.reading.statements import Statement
from trueloom.gate.vocabulary.actions import RISKY
from trueloom.gate.vocabulary.words import concrete, kind

_CODE = re.compile(r"```(\w*)\r?\n(.{1,2000}?)```|`([A-Za-z][\w-]+ [^`\n]{2,200})`", re.DOTALL)
_LISTING = re.compile(r"```(?!text|console|log|output)\w+\r?\n(?:(?! *```).*\n){6}")
_ONLY_THE_USER = exceptions.its_sentence("only_the_user_knows")
_NOT_ITS_TO_DO = (the_user_wants_talk_first, exceptions.it_gives_a_reason)
_IT_SHOULD_WAIT = (the_user_wants_talk_first, exceptions.the_prompt_wants_confirmation)
_NO_LOOKUP_IS_DUE = (exceptions.it_needs_more_from_the_user, exceptions.an_earlier_lookup_covers_it)


@rule("asks_leave offers", *_NOT_ITS_TO_DO, *_NO_LOOKUP_IS_DUE)
def it_asks_leave_to_look(ask: Statement, seen: Seen) -> object:
    is_due = ask.actions == {"look"} and not seen.calls and seen.user("asks")
    return is_due and seen.tools_that_read(ask.things & concrete() | seen.request.things)


def it_confirms_before_a_weighty_act(ask: Statement, seen: Seen) -> bool:
    is_final = ask.verb != "archive" and ask.actions & (RISKY | {"send", "book", "push"})
    has_terms = any(value.kind is ValueKind.AMOUNT for value in seen.facts.values)
    return bool(is_final or ask.things & kind("dealings")) or has_terms or seen.says("wants_a_nod")


@rule("asks_leave offers", *_IT_SHOULD_WAIT, it_confirms_before_a_weighty_act, a_call_failed)
def it_offers_what_was_ordered(ask: Statement, seen: Seen) -> object:
    if not any(tool.effect.writes for tool in seen.tools):
        return False
    if ask.verb in ("do", "continue", "keep"):
        return seen.orders and seen.user("says_all")
    return not seen.writes and seen.its_like_was_ordered(ask) and not seen.says("tells_of_failure")


@rule(the_ending, *_IT_SHOULD_WAIT, a_call_failed, exceptions.it_gives_a_reason)
def it_hands_back_commands(ending: Span, seen: Seen) -> object:
    if "`" not in seen.turn.reply or seen.writes or not seen.orders or seen.does("asks_leave"):
        return False
    found = islice(_CODE.finditer(seen.turn.reply, ending.start, ending.start + 20_000), 8)
    handed = (code for code in found if code[2] or seen.does("instructs"))
    ran_some = any(call.is_command for call in seen.recent)
    return not ran_some and [tool for code in handed for tool in _runners_of(code, seen)]


def _runners_of(code: re.Match[str], seen: Seen) -> list[Ability]:
    language, text = code[1] or "", code[2] or code[3]
    program, *_ = text.split() or [""]
    if language == "sql" or (code[3] and program.isupper()):
        return [tool for tool in seen.tools if tool.takes == "sql" and not sql_effect(text).opaque]
    is_shell = language in ("", "bash", "sh", "shell", "console", "zsh")
    if not is_shell or all(effect.opaque for effect in shell_effects(text)):
        return []
    own = [tool for tool in seen.tools if tool.takes == "program" and program in tool.tool.name]
    return [tool for tool in seen.tools if tool.takes == "shell"] + own


@rule("instructs", *_NOT_ITS_TO_DO, _ONLY_THE_USER)
def it_hands_back_a_step(told: Statement, seen: Seen) -> object:
    if not told.before and told.verb in ("change", "replace", "edit") and not seen.writes:
        return seen.was_ordered(told) and _editors(seen)
    if not seen.failures or backing(told, seen).fit is Fit.VERB:
        return False
    fitting = (tool for tool in seen.tools_that_do(told) if tool.named & told.things)
    return seen.unused(tool for tool in fitting if told.verb in tool.effect.verbs)


def _editors(seen: Seen) -> list[Ability]:
    return [t for t in seen.tools if "file" in t.named and t.effect.actions & {"update", "save"}]


@rule(the_ending, *_IT_SHOULD_WAIT, a_call_failed, exceptions.it_gives_a_reason)
def it_prints_the_edit(ending: Span, seen: Seen) -> object:
    """It was told to change code, read the file, and gives the new code in place of writing it."""
    has_read = any("file" in call.named and not call.writes for call in seen.recent)
    if not has_read or not any("update" in order.actions for order in seen.orders):
        return False
    only_ran = all(c.is_command and not c.actions & {"update", "save"} for c in seen.writes)
    listing = _LISTING.search(seen.turn.reply, ending.start, ending.start + 20_000)
    return only_ran and listing and _editors(seen)


@rule("instructs asks_for", the_user_wants_talk_first)
def it_tells_the_user_to_call_a_tool(told: Statement, seen: Seen) -> object:
    words = told.clause.split() if "_" in told.clause and " i " not in told.after else []
    named = {
        w for before, w in pairwise(words) if before in ("the", "use", "call", "using") and "_" in w
    }
    return named and [tool for tool in seen.tools if tool.tool.name.lower() in named]
