"""Finds mistakes in a task before a long run."""
