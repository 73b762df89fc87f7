"""An OpenAI- and Anthropic-compatible proxy that puts every reply through the gate.

`app` admits a request, `turns` reads it, and `exchange` sees its reply through.
"""
