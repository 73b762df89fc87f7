"""Ranks a catalogue's tools for a turn, and decides whether any fits. Start at `tool_search`."""
