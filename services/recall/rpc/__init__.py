"""Translates between the recall API and the domain."""
