"""Benchmarks of the deep methods. They need only sslcore; run them with `python -m`."""
