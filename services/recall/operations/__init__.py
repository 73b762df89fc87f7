"""Work that joins the domain to the store, the embedder and the metrics."""
