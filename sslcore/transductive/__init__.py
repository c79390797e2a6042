"""Methods that infer labels on a graph over the given rows (survey 7)."""
