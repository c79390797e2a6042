"""The names of the query strategies, for code that must not import numpy."""

STRATEGIES = ("auto", "least_confident", "margin", "entropy", "committee", "coverage", "random")
