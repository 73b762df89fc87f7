"""What tailor and recall need of an embedder."""

from collections.abc import Sequence
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Vectors: TypeAlias = NDArray[np.float32]


class EmbedderUnavailable(Exception):
    """The embedder cannot answer now. The message names the cause and quotes no input."""


class Embedder(Protocol):
    """Turns texts into vectors whose dot product is their cosine similarity."""

    @property
    def identity(self) -> str:
        """Names the model, even before it has loaded. Vectors of two identities do not compare."""

    @property
    def outside(self) -> bool:
        """Whether texts leave this process. A private turn's text must then not be embedded."""

    async def embed(self, texts: Sequence[str]) -> Vectors:
        """One float32 row of unit length for each text. Raises `EmbedderUnavailable`."""


def unit_length(vectors: Vectors) -> Vectors:
    """Scales each row to length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Vectors = vectors / np.maximum(lengths, np.float32(1e-12))
    return scaled
