"""Pure readers of MCP, OpenAI and Anthropic tools, messages and stream chunks."""
