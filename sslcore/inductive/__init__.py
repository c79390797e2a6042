"""Methods that build a classifier for any row (survey 4 to 6)."""
