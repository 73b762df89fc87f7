"""Vectors as columns: the bytes, and the embedder that made them."""

import numpy as np
from asyncpg import Record

from trueloom.search.embedder import Vectors


def vector_columns(vector: Vectors | None, embedder: str) -> tuple[str | None, bytes | None]:
    return (None, None) if vector is None else (embedder, vector.astype("<f4").tobytes())


def vector_in(row: Record, embedder: str) -> Vectors | None:
    """The row's vector, flat, unless another embedder made it."""
    return np.frombuffer(row["vector"], "<f4") if row["embedder"] == embedder else None
