"""Decides which notes answer a question. Nothing here does I/O."""
