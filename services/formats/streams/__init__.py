"""Readers of the chunks that model providers stream, as SDK objects or as plain dicts."""
