"""Methods that model how each class generates its rows (survey 6.4)."""
