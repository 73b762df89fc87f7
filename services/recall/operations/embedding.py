"""Embeds what is about to be written. This happens before any lock is taken."""

from collections.abc import Collection, Iterable

from trueloom.recall.domain.search.index import Passage
from trueloom.runtime.errors import EmbedderDown
from trueloom.runtime.offloading import map_off_loop
from trueloom.search.embedder import Embedder, EmbedderUnavailable, Vectors
from trueloom.search.passages import passages


async def embed_passages(embedder: Embedder, texts: Collection[str]) -> dict[str, list[Passage]]:
    parts = dict(zip(texts, await map_off_loop(passages, texts, len), strict=True))
    vectors = await embed_whole(embedder, (part for split in parts.values() for part in split))
    return {text: [Passage(part, vectors[part]) for part in split] for text, split in parts.items()}


async def embed_whole(embedder: Embedder, texts: Iterable[str]) -> dict[str, Vectors]:
    distinct = list(dict.fromkeys(texts))
    try:
        vectors = list(await embedder.embed(distinct)) if distinct else []
    except EmbedderUnavailable as cause:
        raise EmbedderDown(f"{cause}; nothing in this request was stored") from None
    return dict(zip(distinct, vectors, strict=True))
