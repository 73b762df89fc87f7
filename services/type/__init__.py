"""Messages that every service shares."""
