"""The machine that a reply streams through: markers, scaffolding and modes. It does no I/O."""
