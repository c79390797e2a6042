"""Methods whose objective has a term for the unlabelled rows (survey 6)."""
