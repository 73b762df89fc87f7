"""A team's own rules, from one TOML file."""
