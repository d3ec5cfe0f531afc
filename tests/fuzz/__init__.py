"""Fuzzers for every parser that is ours. `make fuzz` runs them, and test_targets.py briefly."""
