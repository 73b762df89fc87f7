"""Translation between the messages of `v1` and the domain."""
