"""What every service runs on: serving, settings, keys, errors, telemetry and PostgreSQL."""
