"""Counts the work of a search. Its decisions depend on this count and never on a clock, so they can be repeated."""

from collections.abc import Callable
from dataclasses import dataclass

# Rough costs, in seconds of one core. Only their ratios steer the search.
PER_VISIT = 120e-6  # the Python around one skeleton
PER_JOIN = 40e-6
PER_JOINED_ROW = 60e-9
PER_TEST = 6e-9  # of a group of conditions on a row
PER_LOOKUP = 25e-9
PER_WORD = 1.2e-9  # of a set of rows
PER_STEP = 25e-9  # of the interpreter
PER_SKELETON = 20e-6  # to list and compile it
PER_PROGRAM = 6e-6  # to list it, before it runs
PER_REQUEST = 500e-6  # to Prolog
PER_QUESTION = 15e-6
PER_CANDIDATE = 600e-6  # proved on all the examples
PER_SOLVE = 4e-3
PER_COEFFICIENT = 2e-6  # of a linear program


@dataclass
class Work:
    is_stopped: Callable[[], bool]
    count_clauses: Callable[[int], None]
    done: float = 0
