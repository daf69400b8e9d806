"""Proves conjunctions for many examples at once, by joins in NumPy."""
