"""Methods that learn from the unlabelled rows first and from the labels second (survey 5)."""
