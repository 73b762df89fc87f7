"""Recall: memory whose every reply is composed by code from the rows."""
