"""Trueloom: four gRPC services that keep an LLM agent honest."""
