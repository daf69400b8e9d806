"""Prolog libraries that tasks include as gleaner(NAME)."""
