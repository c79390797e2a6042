"""Methods that follow the manifold on which the rows lie (survey 6.3)."""
