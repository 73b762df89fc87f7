"""`trueloom chat` against a real model."""
