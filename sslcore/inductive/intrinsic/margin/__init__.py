"""Methods that move the class boundary away from the unlabelled rows (survey 6.1)."""
