"""The reading of a whole text: a reply, the user's message or the system prompt."""

from bisect import bisect_right
from collections import Counter

from propcache import cached_property

from trueloom.gate.reading.language import UNREAD
from trueloom.gate.reading.sentences import Sentence, sentences_in
from trueloom.gate.reading.statements import Statement, english_words, shows, statements_in
from trueloom.gate.vocabulary.actions import ALSO_NOUNS, BY_VERB, NONE, Actions, Terms
from trueloom.gate.vocabulary.words import things


class Reading:
    """Each part is worked out when it is first asked for."""

    def __init__(self, text: str, terms: Terms, likely_language: str = "en") -> None:
        self._text, self._terms, self._likely = text, terms, likely_language
        self._found: dict[str, list[Statement]] = {}
        self._shown: dict[str, bool] = {}

    @cached_property
    def sentences(self) -> tuple[Sentence, ...]:
        """Those in the writer's own voice, so not those of a draft that it presents as one."""
        kept, draft_ends = [], 0
        for sentence in sentences_in(self._text, self._likely):
            if sentence.start >= draft_ends:
                kept.append(sentence)
                if sentence.text.endswith(":") and shows(sentence, "opens_draft"):
                    draft_ends = self._end_of_draft(sentence.end)
        return tuple(kept)

    @cached_property
    def substance(self) -> tuple[Sentence, ...]:
        """The same, less greetings, lead-ins and sign-offs, which say nothing of the work."""
        return tuple(each for each in self.sentences if not shows(each, "is_only_courtesy"))

    @cached_property
    def statements(self) -> tuple[Statement, ...]:
        """All that its sentences do, in order."""
        return tuple(each for one in self.substance for each in statements_in(one, self._terms))

    @cached_property
    def acts(self) -> frozenset[str]:
        return frozenset(statement.act for statement in self.statements)

    @cached_property
    def language(self) -> str:
        """The code of the language that most of it is in, or `other` if the gate cannot read it."""
        lengths = Counter[str]()
        for sentence in self.substance or self.sentences:
            lengths[sentence.language] += len(sentence.text)
        return max(lengths, key=lengths.__getitem__, default=self._likely)

    @property
    def is_understood(self) -> bool:
        return self.language != UNREAD

    @cached_property
    def things(self) -> frozenset[str]:
        return things(w for one in self.substance for w in english_words(one.text, one.language))

    @cached_property
    def mentioned(self) -> Actions:
        """The actions whose verbs it holds anywhere, in their base form."""
        words = (word for one in self.sentences for word in one.words - ALSO_NOUNS)
        return NONE.union(*(BY_VERB.get(word, NONE) for word in words))

    @cached_property
    def asks_a_question(self) -> bool:
        return any(sentence.is_question for sentence in self.substance)

    def sentence_at(self, offset: int) -> Sentence | None:
        at = bisect_right(self.sentences, offset, key=lambda sentence: sentence.start) - 1
        return self.sentences[at] if at >= 0 and offset < self.sentences[at].end else None

    def of(self, *acts: str) -> list[Statement]:
        return [statement for statement in self.statements if statement.act in acts]

    def find(self, cue: str) -> list[Statement]:
        """Each place where it holds a cue, such as a user's `orders`."""
        if cue not in self._found:
            found = (statements_in(sentence, self._terms, cue) for sentence in self.sentences)
            self._found[cue] = [each for some in found for each in some]
        return self._found[cue]

    def shows(self, cue: str) -> bool:
        if cue not in self._shown:
            self._shown[cue] = any(shows(sentence, cue) for sentence in self.substance)
        return self._shown[cue]

    def _end_of_draft(self, start: int) -> int:
        """A draft in quotes or a fence is left out anyway. Any other runs to a rule, or the end."""
        if self._text[start : start + 12].lstrip("* \r\n").startswith((">", "```", '"', "“")):
            return start
        closing = self._text.find("\n---", start + 12)
        return closing if closing >= 0 else len(self._text)
