"""Search in a notebook that is too large for a replica to hold: PostgreSQL finds the candidates."""
