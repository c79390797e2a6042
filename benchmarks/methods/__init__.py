"""Accuracy, speed and memory of the classical methods. See docs/benchmarks-methods.md."""
