"""What a turn did, as told by its tools, calls and results. Nothing here reads a sentence."""
