"""Benchmark sweeps: a configuration becomes points, each runs in a process of its own and gives rows of a CSV."""
