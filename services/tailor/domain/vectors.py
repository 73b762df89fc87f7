"""Makes the vectors that tailor stores. Where the embedder is down there are none, for now."""

import asyncio
import contextlib
from collections.abc import Sequence

import numpy as np

from trueloom.search.embedder import Embedder, EmbedderUnavailable, Vectors, unit_length
from trueloom.search.passages import passages
from trueloom.tailor.domain.catalogue import CatalogueTool
from trueloom.tailor.domain.search.profiles import tool_views
from trueloom.tailor.domain.search.smalltalk import REFERENCE_TEXTS, SmallTalk

_WHOLE_RULE_BYTES = 1000


class Vectoriser:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self.outside = embedder.outside
        self.small_talk: SmallTalk | None = None

    @property
    def identity(self) -> str:
        """With the width, since an endpoint may serve another model under the same name."""
        return f"{self._embedder.identity}/{self._width}"

    @property
    def _width(self) -> int:
        return self.small_talk.width if self.small_talk else 0

    async def prepare(self) -> None:
        """Until this has succeeded, no other vector is made."""
        if self.small_talk is None:
            with contextlib.suppress(EmbedderUnavailable):
                self.small_talk = SmallTalk(await self._embedder.embed(REFERENCE_TEXTS))

    async def answers(self) -> bool:
        return await self._embed(REFERENCE_TEXTS[:1]) is not None

    async def of_messages(self, messages: Sequence[str]) -> Sequence[Vectors | None]:
        vectors = await self._embed(messages)
        return [None] * len(messages) if vectors is None else list(vectors)

    async def of_tools(self, tools: Sequence[CatalogueTool]) -> Sequence[Vectors | None]:
        views = await asyncio.to_thread(lambda: [tool_views(entry) for entry in tools])
        groups = await self._embed_groups([list(texts) for texts in views])
        return [
            None if rows is None else unit_length(np.fromiter(weights.values(), np.float32) @ rows)
            for weights, rows in zip(views, groups, strict=True)
        ]

    async def of_rules(self, texts: Sequence[str]) -> Sequence[Vectors | None]:
        """One row for each passage, so that a long rule is found by any part of it."""
        groups = await asyncio.to_thread(lambda: [_rule_passages(text) for text in texts])
        return await self._embed_groups(groups)

    async def _embed_groups(self, groups: Sequence[Sequence[str]]) -> Sequence[Vectors | None]:
        distinct = list(dict.fromkeys(text for group in groups for text in group))
        vectors = await self._embed(distinct)
        if vectors is None:
            return [None] * len(groups)
        row_of = {text: row for row, text in enumerate(distinct)}
        return [vectors[[row_of[text] for text in group]] for group in groups]

    async def _embed(self, texts: Sequence[str]) -> Vectors | None:
        if self.small_talk is None:
            return None
        try:
            vectors = await self._embedder.embed(texts)
        except EmbedderUnavailable:
            return None
        return vectors if vectors.shape[1] == self._width else None


def _rule_passages(text: str) -> list[str]:
    if len(text.encode()) <= _WHOLE_RULE_BYTES:
        return [text]
    return [part for paragraph in text.split("\n\n") for part in passages(paragraph) if part]
