"""Tells clean labels from noisy ones, by the best programs of the two searches.

Wrong labels can often be fitted too, with a clause for each. So a program that fits every example is believed only if
it is small, or if no much simpler program explains most of them.
"""

import math

from gleaner.learners.programs.language import Language
from gleaner.learners.programs.objective import Objective
from gleaner.search.problem import Problem
from gleaner.task.rows import rows_in

_ALWAYS_BELIEVED = 20  # literals
_BITS_FOR_VARIABLES = 2  # of a literal, beside those that name its relation
_LARGEST_WITHOUT_RIVAL = 60  # literals
_RIVAL_SHARE = 0.3  # of the empty program's errors, which a rival must save
_RIVAL_ERRORS = 10


def has_contradictions(problem: Problem) -> bool:
    rows = problem.task.examples.rows
    return bool(rows_in(rows[problem.searched & ~problem.labels], rows[problem.searched & problem.labels]).any())


def is_sure(clean: Objective, language: Language) -> bool:
    """Whether a program fits the labels, and is very small or takes fewer bits than the labels themselves."""
    counts = [count for count in (len(clean.positives), len(clean.negatives)) if count]
    bits_of_labels = sum(count * math.log2(sum(counts) / count) for count in counts)
    bits_per_literal = _BITS_FOR_VARIABLES + math.log2(max(len(language.in_bodies), 1))
    return not clean.best.errors and clean.best.size <= max(_ALWAYS_BELIEVED, bits_of_labels / bits_per_literal)


def is_believed(clean: Objective, noisy: Objective, language: Language) -> bool:
    if clean.best.errors:  # A small program that misses positives still says more than the empty one.
        return not noisy.best.clauses and clean.best.size <= _LARGEST_WITHOUT_RIVAL
    return is_sure(clean, language) or (clean.best.size <= _LARGEST_WITHOUT_RIVAL and not is_rival(noisy))


def is_rival(noisy: Objective) -> bool:
    """If the best program makes few errors, or only misses positives, those may be rare cases and not wrong labels."""
    return explains_much(noisy) and noisy.best.wrongly_covered > 0 and noisy.best.errors >= _RIVAL_ERRORS


def explains_much(objective: Objective) -> bool:
    """Whether the best program's literals and errors are far fewer than the empty program's errors."""
    return objective.best.size + objective.best.errors <= (1 - _RIVAL_SHARE) * len(objective.positives)
