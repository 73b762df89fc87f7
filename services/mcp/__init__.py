"""Memory for an MCP host."""
