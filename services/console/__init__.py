"""The console: pages on which a team sees what its agent did, and reviews it."""
