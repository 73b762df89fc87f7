"""One thing that a sentence does, and what it is about."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from propcache import cached_property

from trueloom.gate.reading.grammar import Pattern, grammar
from trueloom.gate.reading.language import UNREAD
from trueloom.gate.reading.sentences import Sentence
from trueloom.gate.vocabulary.actions import BY_NOUN, BY_STATE, BY_VERB, NONE, Terms, base_of
from trueloom.gate.vocabulary.glossary import glossary
from trueloom.gate.vocabulary.words import things, words_in

DEEDS = ("did", "was_done", "is_now", "step_done")
"""The acts that say an action took place: in the first person, in the passive, or by its result."""

# These count only where their clause is not negated, conditional or someone else's words.
_NEED_A_REAL_CLAUSE = frozenset((*DEEDS, "all_done", "checks_pass", "outage", "orders"))
_CLAUSE_START = re.compile(r".*(?:[,;:]|\bbut) ")
_CLAUSE_END = re.compile(
    r" (?:;|but|so|because|which|while|since|however)\b| , (?:and|or|as|only)\b"
)
# With these verbs the noun tells the action: "processed the refund", "made the booking".
_LIGHT = frozenset(("do", "run", "create", "send"))
_LOOKS = frozenset(("look", "think"))
_NOUN_WITHIN = 5


@dataclass(frozen=True)
class Statement:
    act: str
    """What it does, such as `did`, `cannot` or `asks_for`."""
    sentence: Sentence
    before: str
    """Its clause, up to the words that show the act."""
    matched: str
    after: str
    written_verb: str
    terms: Terms

    @property
    def start(self) -> int:
        return self.sentence.start

    @property
    def end(self) -> int:
        return self.sentence.end

    @property
    def clause(self) -> str:
        return f"{self.before}{self.matched}{self.after}"

    @cached_property
    def verb(self) -> str:
        """Its verb in English, in the base form, or nothing."""
        written = self.written_verb
        if own := self.terms.verb_for(written):
            return own
        if self.sentence.language == "en":
            word = written.replace(" ", "_")
            return word if word in BY_STATE else base_of(word, self.after.split()[:4])
        return next(iter(glossary(self.sentence.language).verbs(written)), "")

    @cached_property
    def actions(self) -> frozenset[str]:
        """The kinds of action that it may mean, such as `send` or `refund`."""
        other = BY_STATE if self.act in ("is_now", "was_done") else BY_NOUN
        own = BY_VERB.get(self.verb) or other.get(self.verb, NONE)
        if own.isdisjoint(_LIGHT) or self.verb in ("email", "reply", "message", "notify"):
            return own
        subject_first = self.act in ("was_done", "is_now") or self.sentence.language != "en"
        near = self.after.split()[:_NOUN_WITHIN]
        if subject_first:
            near = [*self.before.split(), *self.matched.split(), *near[: 5 * (not self.before)]]
        nouns = (word.removesuffix("s") for word in self._in_english(" ".join(near)))
        named = NONE.union(*(BY_NOUN.get(noun, NONE) for noun in nouns))
        moves_money = named & {"refund", "pay"} and "send" not in named
        return named | (NONE if moves_money else own - {"do", "run"}) if named else own

    @property
    def changes(self) -> frozenset[str]:
        """Those that are more than a look or a thought."""
        return self.actions - _LOOKS

    @property
    def is_a_change(self) -> bool:
        return bool(self.actions) and self.actions.isdisjoint(_LOOKS)

    @cached_property
    def things(self) -> frozenset[str]:
        """What its clause speaks of, in the words that tools are compared by."""
        clause = self.clause
        if self.actions and self.act != "lacks_means":
            clause = clause.replace(self.written_verb, " ", 1)
        return things(self._in_english(clause))

    def shows(self, cue: str, part: str | None = None) -> bool:
        """Whether its sentence, or a part of that, holds a cue such as `gives_reason`."""
        return shows(self.sentence, cue, part)

    def _in_english(self, text: str) -> list[str]:
        return english_words(text, self.sentence.language)


def english_words(text: str, language: str) -> list[str]:
    """The words of a text, and the English for those that name a thing."""
    known = () if language in ("en", UNREAD) else glossary(language).nouns(text)
    return [*known, *words_in(text)]


def shows(sentence: Sentence, cue: str, part: str | None = None) -> bool:
    if sentence.language == UNREAD:
        return False
    for pattern in grammar(sentence.language).cue(cue):
        may_match = pattern.keys is None or not pattern.keys.isdisjoint(sentence.words)
        if may_match and pattern.regex.search(sentence.text if part is None else part):
            return True
    return False


def statements_in(sentence: Sentence, terms: Terms, cue: str = "") -> list[Statement]:
    """All that a sentence of a reply does, or else each place where it holds the cue."""
    if sentence.language == UNREAD:
        return []
    known = grammar(sentence.language)
    found = list(_matches(known.cue(cue) if cue else known.acts(sentence.words), sentence))
    if not found:
        return []
    found.sort(key=lambda each: (each[1].end(), each[1].start()))
    found += _continued(found, known.cue("and_do" if cue else "and_did"), sentence)
    # Two patterns may find one verb, and the first to end is the fuller reading of it.
    distinct = {(act in DEEDS or act, match.end()): (act, match) for act, match in found[::-1]}
    stops = sorted(match.start() for act, match in distinct.values() if act in (*DEEDS, "orders"))
    made = (_statement(*each, sentence, stops, terms) for each in reversed(distinct.values()))
    return [each for each in made if each.act not in _NEED_A_REAL_CLAUSE or _is_real(each)]


_Found = tuple[str, re.Match[str]]


def _matches(patterns: Iterable[Pattern], sentence: Sentence) -> Iterator[_Found]:
    for pattern in patterns:
        if pattern.regex.search(sentence.text):
            yield from ((pattern.name, match) for match in pattern.regex.finditer(sentence.text))


def _continued(found: list[_Found], joins: list[Pattern], sentence: Sentence) -> list[_Found]:
    """In "I committed it and pushed", the second verb does what the first one did."""
    leads = [each for each in found if each[0] in (*DEEDS, "orders")]
    more = []
    for _, match in _matches(joins, sentence) if leads else ():
        lead = next((each for each in leads[::-1] if each[1].end() <= match.start() + 1), None)
        if lead and not shows(sentence, "unreal", _clause_before(sentence.text, lead[1].start())):
            more.append((lead[0], match))
    return more


def _clause_before(text: str, at: int) -> str:
    opening = _CLAUSE_START.match(text, 0, at)
    return text[opening.end() if opening else 0 : at]


def _statement(
    act: str, match: re.Match[str], sentence: Sentence, stops: list[int], terms: Terms
) -> Statement:
    text = sentence.text
    closing = _CLAUSE_END.search(text, match.end())
    end = min((at for at in stops if at >= match.end()), default=len(text))
    after = text[match.end() : min(end, closing.start()) if closing else end]
    before = _clause_before(text, match.start())
    if any(match.start() - len(before) <= at < match.start() for at in stops):
        before = re.split(r"\band ", before)[-1]
    verb = match[match.lastindex] if match.lastindex else ""
    return Statement(act, sentence, before, match[0], after, verb, terms)


def _is_real(statement: Statement) -> bool:
    sentence = statement.sentence
    asked = sentence.is_question and statement.act not in ("did", "orders")
    return not asked and not shows(sentence, "unreal", statement.before + statement.matched)
