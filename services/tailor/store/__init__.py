"""Tailor's SQL. Each function takes a connection, so that callers choose the transaction."""
