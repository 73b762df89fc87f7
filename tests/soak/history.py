"""What one tenant's callers sent and were told. They draw on it too, so that they collide.

Every text that is sent holds a word found nowhere else, so a search for the word shows whether
the text is still anywhere. Its owners are the things whose erasure must take it.
"""

import hashlib
import itertools
import re
import time
from collections import Counter
from dataclasses import dataclass, field

WORD = re.compile(r"zq[a-p]{12}")
PRIVATE = "the privacy of its turn"
_LETTERS = str.maketrans("0123456789", "ghijklmnop")


@dataclass
class History:
    tenant: str
    owners: dict = field(default_factory=dict)  # By word, for every word sent.
    acknowledged: set = field(default_factory=set)  # The words that a service said it stored.
    erased_at: dict = field(default_factory=lambda: {PRIVATE: 0.0})  # By owner.
    turns: list = field(default_factory=list)  # (conversation, turn)
    notes: list = field(default_factory=list)  # (note id, its owners)
    grants: list = field(default_factory=list)  # Tickets that came with a verdict.
    leases: list = field(default_factory=list)  # Every ticket that came with a token.
    begins: list = field(default_factory=list)  # (ticket, request id)
    seen: Counter = field(default_factory=Counter)  # Refusals, outages and retry reasons.
    faults: list = field(default_factory=list)  # Broken promises that a caller saw for itself.
    operations: int = 0
    _numbers: itertools.count = field(default_factory=itertools.count)

    def new_word(self, *owners):
        digest = hashlib.sha256(f"{self.tenant} {next(self._numbers)}".encode()).hexdigest()
        word = "zq" + digest[:12].translate(_LETTERS)
        self.owners[word] = owners
        return word

    def note_erasure(self, owner):
        self.erased_at.setdefault(owner, time.monotonic())

    def was_erased(self, word, before=float("inf")):
        return any(self.erased_at.get(owner, before) < before for owner in self.owners[word])
