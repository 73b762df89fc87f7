"""The SQL of recall. Every function runs on a connection that its caller holds."""
