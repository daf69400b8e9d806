"""Proves conjunctions for many examples at once, by joining whole tables of answers."""
