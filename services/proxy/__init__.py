"""An OpenAI- and Anthropic-compatible proxy that puts every reply through the gate."""
