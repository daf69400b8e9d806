"""What the bottom clauses of a few positives show: that they are empty or huge, or that a literal gives all away."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from gleaner.engine.engine import Engine
from gleaner.errors import Diagnostic, InputError
from gleaner.logic.clauses import Clause
from gleaner.logic.terms import write
from gleaner.search.bottom import Bottom, saturate
from gleaner.support.wording import counted
from gleaner.task.coverage import count, pack
from gleaner.task.rows import Mask
from gleaner.task.task import Task

# These bound the time that the checks take.
_BOTTOM_CLAUSES = 8
_MOST_POSITIVES_TRIED = 200  # in search of one whose bottom clause is not empty
_MOST_LITERALS_TRIED = 2000  # per bottom clause
_TRIAL_EXAMPLES = 500  # of each label, before a literal is tried on all

_HUGE = 50_000  # literals. A search sees only a small share of so many
_NEARLY_ALL = 0.98  # so that a few wrong labels do not hide a leak


def check_bottoms(engine: Engine) -> list[Diagnostic]:
    task = engine.task
    engine = engine.fitted_on(np.ones(len(task.examples), np.bool_))
    positives = np.random.default_rng(0).permutation(np.flatnonzero(task.examples.labels))
    try:
        seeds = positives[:_BOTTOM_CLAUSES].tolist()
        bottoms = {seed: saturate(engine, task.examples.rows[seed]) for seed in seeds}
        diagnostics = [*_check_empty(engine, bottoms, positives), *_check_huge(task, list(bottoms.values()))]
    except InputError as error:
        return [error.problem(task.file)]
    return diagnostics + list(_check_leaks(engine, [bottom for bottom in bottoms.values() if bottom.literals]))


def _check_empty(engine: Engine, bottoms: dict[int, Bottom], positives: np.ndarray) -> Iterator[Diagnostic]:
    task = engine.task
    empty = [seed for seed, bottom in bottoms.items() if not bottom.literals]
    others = (saturate(engine, task.examples.rows[seed]) for seed in positives[_BOTTOM_CLAUSES:_MOST_POSITIVES_TRIED])
    if len(empty) == len(bottoms) and not any(bottom.literals for bottom in others):
        message = (
            "the bottom clauses of the positives are empty: no mode gives a literal that is true of them. "
            "Check that the examples and the facts spell their values alike, and in the same order."
        )
        tried_all = len(positives) <= _MOST_POSITIVES_TRIED
        yield Diagnostic(task.file, 0, message, "error" if tried_all else "warning")
    elif empty:
        tried = counted(len(bottoms), "positive")
        message = f"has an empty bottom clause, as have {len(empty)} of {tried} tried. Add its facts"
        yield from task.examples.select(np.array(empty[:1])).diagnostics(message, task.symbols, task.files)


def _check_huge(task: Task, bottoms: list[Bottom]) -> Iterator[Diagnostic]:
    largest = max(bottoms, key=lambda bottom: len(bottom.literals))
    if len(largest.literals) > _HUGE:
        [(number, most)] = Counter(mode for _, mode in largest.uses).most_common(1)
        mode = task.body_modes[number]
        message = (
            f"a bottom clause has {len(largest.literals):,} literals, {most:,} of them from {mode}, "
            "so the search will see little of it. Lower i or this mode's recall."
        )
        yield Diagnostic(mode.file, mode.line, message)


def _check_leaks(engine: Engine, bottoms: list[Bottom]) -> Iterator[Diagnostic]:
    """Single literals that hold of nearly every positive, and of next to no negative."""
    task = engine.task
    labels = task.examples.labels
    if min(np.count_nonzero(labels), np.count_nonzero(~labels)) < 2:
        return
    occurrences = Counter(clause for bottom in bottoms for clause in _clauses_of_one_literal(task, bottom))
    all_but_one = max(len(bottoms) - 1, 1)
    trial = _evenly_spaced(labels) | _evenly_spaced(~labels)
    reported = set()
    for clause, times in occurrences.items():
        predicate = clause.body[0].predicate
        if times >= all_but_one and predicate not in reported and _leaks(engine, clause, trial):
            reported.add(predicate)
            yield _leak(task, clause)


def _leak(task: Task, clause: Clause) -> Diagnostic:
    [literal] = clause.body
    mode = next((mode for mode in task.body_modes if mode.predicate.name == literal.name), task.head_modes[0])
    message = (
        f"{write(literal)} alone tells {write(clause.head)}, so {literal.predicate} may give the target away. "
        "Remove it, unless it is known before the target is."
    )
    return Diagnostic(mode.file, mode.line, message)


def _clauses_of_one_literal(task: Task, bottom: Bottom) -> list[Clause]:
    """The different clauses whose body is one literal that takes all its inputs from the head."""
    given = set(bottom.head_inputs)

    def follows_head(literal: int, mode: int) -> bool:
        _, operands = bottom.literals[literal]
        return all(operands[place] in given for place in task.body_modes[mode].inputs)

    literals = (literal for literal, mode in bottom.uses if follows_head(literal, mode))
    return list(dict.fromkeys(bottom.clause([literal]) for literal in islice(literals, _MOST_LITERALS_TRIED)))


def _evenly_spaced(which: Mask) -> Mask:
    numbers = np.flatnonzero(which)
    chosen = np.zeros_like(which)
    chosen[numbers[:: math.ceil(len(numbers) / _TRIAL_EXAMPLES)]] = True
    return chosen


def _leaks(engine: Engine, clause: Clause, trial: Mask) -> bool:
    try:
        return _separates(engine, clause, trial) and _separates(engine, clause, np.ones_like(trial))
    except InputError:  # the search reports a rule that goes wrong, if it comes to it
        return False


def _separates(engine: Engine, clause: Clause, among: Mask) -> bool:
    labels = engine.task.examples.labels
    positives = pack(among & labels)
    negatives = pack(among & ~labels)
    covered = count(engine.cover(clause, positives))
    if covered < _NEARLY_ALL * count(positives):
        return False
    return count(engine.cover(clause, negatives)) <= (1 - _NEARLY_ALL) * min(covered, count(negatives))
