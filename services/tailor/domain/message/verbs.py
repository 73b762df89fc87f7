"""The English verbs that people ask with, and that tools are named with."""

from trueloom.search.lexical import terms


def _stems(words: str) -> frozenset[str]:
    return frozenset(terms(words))


SEARCHING = _stems("search find look lookup query browse ask")
READING = SEARCHING | _stems("get list show fetch read view display describe check retrieve return")
# "Don't renew my plan" asks for a tool that stops something.
STOPPING = _stems("cancel unsubscribe mute disable stop pause block silence snooze opt")

# These say little until their object is known: one tracks a parcel, or calories.
VAGUE = _stems(
    """get list show fetch read check open close create make add set update change delete remove
    cancel send post share book order track play run lock unlock start stop pause restart turn
    convert merge transfer move call schedule reserve buy pay"""
)

ALL = (READING | STOPPING | VAGUE) | _stems(
    """activate analyse analyze apply approve archive assign attach bill build calculate capture
    charge clear click comment commit compare copy count deploy dim download draft drop edit email
    enable end erase execute explain export file fill forward generate give go grab import install
    invite kill let log mail mark message notify overwrite phone ping plan press print publish pull
    purchase push put raise rebook recommend record refund reject release remember remind rename
    renew reopen replace reply reschedule reset restore resume revert revoke roll rollback save say
    scale ship sign sort submit subscribe suggest summarise summarize switch sync take tell
    terminate text touch translate type upgrade upload use wake wipe wire write"""
)
CHANGING = ALL - READING - _stems("give go let make say take tell use")


def stem_of(word: str) -> str:
    return next(iter(terms(word.lower())), "")
