"""Benchmarks. Each module's `run(shared)` prints its table and returns its figures."""
