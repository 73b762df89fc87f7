"""Reads a turn's message: which text to search by, and what its clauses ask for or decline."""
