"""Runs each call: reads from the store, asks the domain, and writes."""
