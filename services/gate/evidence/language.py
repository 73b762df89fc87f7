"""Whether a reply is in English, the one language that the built-in checks read."""

from collections.abc import Sequence

from trueloom.gate.evidence.sentences import Sentence
from trueloom.gate.evidence.vocabulary import table, word_set

_ENGLISH = word_set(table("grammar")["languages"]["english"])
_OTHERS = word_set(table("grammar")["languages"]["others"])
_SAMPLE = 8
_LAST_LATIN_LETTER = "\u024f"


def is_english(sentences: Sequence[Sentence]) -> bool:
    """True unless the prose shows another language. Code, names and figures show none."""
    sample = sentences[:: len(sentences) // _SAMPLE + 1]
    words = [word for sentence in sample for word in sentence.words]
    english = sum(map(_ENGLISH.__contains__, words))
    if english * 6 > len(words):
        return True
    unusual = [word for word in words if not word.isascii() and word[0].isalpha()]
    other_script = sum(len(word) for word in unusual if max(word) > _LAST_LATIN_LETTER)
    if other_script * 3 > sum(map(len, words)):
        return False
    # Each word counts once, since a name such as Los Angeles may come up in every line.
    distinct = set(words)
    return len(distinct & _OTHERS) + len(set(unusual)) // 2 <= len(distinct & _ENGLISH)
