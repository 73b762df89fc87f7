"""Answers each request: calls the services, and fills a template."""
