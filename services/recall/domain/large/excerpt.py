"""A large notebook's candidates for one question, ranked as if the rest were there too."""

from collections.abc import Mapping

from trueloom.recall.domain.large import keys
from trueloom.recall.domain.search.index import Index


class Excerpt(Index):
    """Its statistics are the whole notebook's: `counts` of keys, and a sample for the rest."""

    def __init__(self, sample: Index, counts: Mapping[str, int]) -> None:
        super().__init__(sample.notebook_id)
        self._sample, self._counts = sample, counts

    @property
    def population(self) -> int:
        return max(self.frequency(keys.EVERY_PASSAGE), 1)

    @property
    def typical(self) -> Index:
        return self._sample

    @property
    def is_dialogue(self) -> bool:
        return self._sample.is_dialogue

    @property
    def is_mostly_dialogue(self) -> bool:
        return self.is_dialogue and self._sample.threads.rows > self._sample.size / 2

    def frequency(self, term: str) -> int:
        return self._counts.get(term, 0)

    def terms_starting(self, root: str) -> list[str]:
        return [term for term in self._counts if term.startswith(root)]

    def is_name(self, term: str) -> bool:
        return super().is_name(term) or self._sample.is_name(term)
