"""What each sentence does: claims, refuses, asks or promises. The words for that are data."""
