"""The Python interface, which the commands use too. docs/python.md describes it."""
