"""Methods that ask for the same prediction under small changes (survey 6.2)."""
