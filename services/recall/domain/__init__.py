"""The modules that decide. They know nothing of gRPC, PostgreSQL or Prometheus."""
