"""Other forms of a word, where the English stemmer does not join them."""

import itertools
from collections.abc import Iterable

from trueloom.search.lexical import terms

_IRREGULAR = """
    become became, begin began begun, bite bitten, break broke broken, bring brought, build built,
    burn burnt, buy bought, catch caught, choose chose chosen, come came, deal dealt, dig dug,
    draw drew drawn, dream dreamt, drink drank drunk, drive drove driven, eat ate eaten,
    fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown,
    forget forgot forgotten, freeze froze frozen, get got gotten, give gave given,
    go goes went gone, grow grew grown, hang hung, hear heard, hide hid hidden, hold held,
    keep kept, know knew known, lead led, learn learnt, leave left, lend lent, lose lost,
    make made, mean meant, meet met, pay paid, ride rode ridden, rise risen, run ran, say said,
    see saw seen, seek sought, sell sold, send sent, shoot shot, show shown, sing sang sung,
    sit sat, sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen,
    swim swam swum, take took taken, teach taught, tell told, think thought, throw threw thrown,
    understand understood, wake woke woken, wear wore worn, win won, write wrote written,
    child children, foot feet, knife knives, man men, mouse mice, person people, shelf shelves,
    tooth teeth, wife wives, woman women
"""
_FORMS = {form: forms for forms in map(terms, _IRREGULAR.split(",")) for form in forms}


def irregular(term: str) -> list[str]:
    """ "Bought" for "buy", and the other way round."""
    return [form for form in _FORMS.get(term, ()) if form != term]


def root(term: str, *, english: bool) -> str:
    """What every relative of the term starts with."""
    return term[: 4 if english else 3]


def relatives(term: str, known: Iterable[str], *, english: bool) -> dict[str, float]:
    """The terms that differ from it only in their endings, each with a likeness of at most 1.

    This needs no grammar, so it serves any language that inflects at the end of a word.
    """
    found = {}
    for other in known if term.isalpha() else ():
        shared = len(list(itertools.takewhile(bool, map(str.__eq__, term, other))))
        shorter, longer = sorted((len(term), len(other)))
        least = max(4, shorter - 1) if english else max(min(3, shorter), 0.6 * shorter)
        if shared >= least and longer - shared <= (4 if english else 7) and other != term:
            found[other] = 0.5 + 0.5 * shared / longer
    return found
