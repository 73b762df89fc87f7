"""Runs each call: reads from the store, asks the domain, writes, and counts after the commit."""
