"""Recall's settings."""

from pydantic import Field

from trueloom.runtime.settings import Settings


class RecallSettings(Settings):
    max_note_bytes: int = Field(64 * 1024, ge=1)
    """The longest note, seed or query. A note is embedded in parts of about 800 bytes."""

    recall_index_bytes: int = Field(512 * 1024 * 1024, ge=0)
    """Memory for search indexes, at about 2.5 kB a short note. Too low, and spaces are reloaded."""

    recall_large_space: int = Field(20_000, ge=1)
    """The passages from which PostgreSQL searches a space. A smaller one is scanned in memory."""

    boost_distance: float = Field(0.5, ge=0, le=2)
    """The cosine distance within which a taught question boosts its note. Suits MiniLM."""

    inject_distance: float = Field(0.2, ge=0, le=2)
    """The same for injecting it. Lower both for an embedder that puts all texts close together."""
