"""The Python interface, which the commands call too. docs/reference/python.md describes it.

A public function has the decorator `@python_errors()`, a docstring with its parameters and an example, and its name in
gleaner/__init__.py. Modules that `show`, `score` and `plot` use must not import the engine, which is slow to load.
"""
