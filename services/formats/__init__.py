"""Pure readers and writers of tools, messages, logs and stream chunks."""
