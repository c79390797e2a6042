"""Methods that retrain supervised learners on their own pseudo-labels (survey 4)."""
