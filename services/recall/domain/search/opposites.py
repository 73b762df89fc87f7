"""English words that an embedder puts close together although they mean the reverse."""

import itertools
from collections.abc import Set

from trueloom.search.lexical import terms

# On each line, any word on one side of a bar contradicts any word on another.
_SCALES = """
    enable activate | disable deactivate
    on | off
    start begin resume launch | stop end finish pause quit cancel
    open opened | close shut
    add create install | remove delete drop uninstall
    allow permit grant approve accept | deny block forbid revoke reject decline refuse ban
    increase raise rise grow gain upgrade | decrease reduce lower fall shrink cut downgrade
    up | down
    buy bought purchase | sell sold
    send sent give gave | receive got
    lend lent | borrow
    deposit | withdraw withdrawal
    import | export
    push | pull
    read | write wrote
    login signin | logout signout
    join enter arrive arrival | leave left exit depart departure
    hire | fire dismiss
    win won | lose lost
    pass succeed success | fail failure
    profit revenue income | loss expense cost
    like love enjoy favorite favourite | dislike hate
    good best better pros | bad worst worse cons
    most more maximum max highest high largest biggest | least less fewer fewest minimum min lowest low smallest
    above over | below under
    before earlier earliest | after later latest
    last previous past | next upcoming | this current
    old oldest older | new newest newer youngest younger
    long longest | short shortest
    fast fastest | slow slowest
    cheap cheapest | expensive
    hot warm | cold
    public | private
    internal | external
    gross | net
    debit | credit
    today | tonight
    show | hide
    true | false
    required mandatory | optional
    north | south | east | west
    hourly hour | daily | weekly week | monthly month | quarterly quarter | yearly annual year
    morning | afternoon | evening night
    mother mom mum | father dad | sister | brother | son | daughter | wife | husband
"""  # noqa: E501 - one scale a line
# Two words with one root and a prefix from each side: lock and unlock, upload and download.
_PREFIXES = (
    *(("", negative) for negative in ("un", "dis", "de", "non", "in", "im", "il", "ir", "mis")),
    *(("en", "de"), ("in", "ex"), ("in", "out"), ("up", "down"), ("over", "under"), ("on", "off")),
)


def _contradictions() -> dict[str, set[str]]:
    reverses: dict[str, set[str]] = {}
    for scale in _SCALES.strip().splitlines():
        sides = [[(terms(word) or [word])[0] for word in side.split()] for side in scale.split("|")]
        for side, other in itertools.permutations(sides, 2):
            for word in side:
                reverses.setdefault(word, set()).update(other)
    return reverses


_CONTRADICTIONS = _contradictions()


def between(one: Set[str], other: Set[str]) -> bool:
    """Whether a stem that only `one` has is the reverse of a stem that only `other` has."""
    ours, theirs = one - other, other - one
    return bool(_reverses(ours) & theirs or _reverses(theirs) & ours)


def _reverses(stems: Set[str]) -> set[str]:
    listed = {reverse for stem in stems for reverse in _CONTRADICTIONS.get(stem, ())}
    # The stemmer keeps the "e" of a short word only: "mute", but "unmut".
    return listed | {
        opposite + stem.removeprefix(prefix).removesuffix("e") + ending
        for stem, (prefix, opposite), ending in itertools.product(stems, _PREFIXES, ("", "e"))
        if stem.startswith(prefix) and len(stem) > len(prefix) + 2
    }
