"""What a replica holds of one tenant."""

from dataclasses import dataclass

from trueloom.tailor.domain.lanes import LaneMap
from trueloom.tailor.domain.search.toolbox import Toolbox
from trueloom.tailor.domain.sermon import RuleBook


@dataclass(frozen=True, slots=True)
class Revisions:
    tools: int = 0
    examples: int = 0
    rules: int = 0
    lanes: int = 0


@dataclass(frozen=True, slots=True)
class TenantIndex:
    """All that a tenant's turns are searched in."""

    revisions: Revisions
    toolbox: Toolbox
    rule_book: RuleBook
    lanes: LaneMap
    by_meaning: bool
    """Whether the embedder had answered by the time that this was built."""

    @property
    def lacks_vectors(self) -> bool:
        tools_lack = len(self.toolbox.catalogue) > 0 and not self.toolbox.by_meaning
        return tools_lack or (len(self.rule_book) > 0 and not self.rule_book.by_meaning)
