"""PostgreSQL: pools, migrations, and the private cluster of `trueloom up`."""
