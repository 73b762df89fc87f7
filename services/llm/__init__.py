"""The one HTTP client for model endpoints."""
