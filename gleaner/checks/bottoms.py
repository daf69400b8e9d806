"""What the bottom clauses of a few positives show: that they are empty or huge, or that a literal gives all away."""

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

_SAMPLE = 8
_MOST_TRIED = 200  # positives, in search of one with a bottom clause
_HUGE = 50_000
_NEARLY_ALL = 0.98
_TRIAL = 500  # examples of each kind, before a literal is tried on all


def check_bottoms(engine: Engine) -> list[Diagnostic]:
    task = engine.task
    engine = engine.fitted_on(np.ones(len(task.examples), np.bool_))
    positives = np.random.default_rng(0).permutation(np.flatnonzero(task.examples.labels))
    try:
        bottoms = {number: saturate(engine, task.examples.rows[number]) for number in positives[:_SAMPLE].tolist()}
        problems = [*_sizes(engine, bottoms, positives)]
    except InputError as error:
        return [error.problem(task.file)]
    return problems + list(_giveaways(engine, [bottom for bottom in bottoms.values() if bottom.literals]))


def _sizes(engine: Engine, bottoms: dict[int, Bottom], positives: np.ndarray) -> Iterator[Diagnostic]:
    task = engine.task
    empty = [number for number, bottom in bottoms.items() if not bottom.literals]
    others = (saturate(engine, task.examples.rows[number]) for number in positives[_SAMPLE:_MOST_TRIED])
    if len(empty) == len(bottoms) and not any(bottom.literals for bottom in others):
        message = "the bottom clauses of the positives are empty: no mode gives a literal that is true of them. "
        message += "Check that the examples and the facts spell their values alike, and in the same order."
        yield Diagnostic(task.file, 0, message, "error" if len(positives) <= _MOST_TRIED else "warning")
    elif empty:
        tried = counted(len(bottoms), "positive")
        message = f"has an empty bottom clause, as have {len(empty)} of {tried} tried. Add its facts"
        yield from task.examples.select(np.array(empty[:1])).diagnostics(message, task.symbols, task.files)
    largest = max(bottoms.values(), key=lambda bottom: len(bottom.literals))
    if len(largest.literals) > _HUGE:
        [(number, most)] = Counter(mode for _, mode in largest.uses).most_common(1)
        mode = task.body_modes[number]
        message = f"a bottom clause has {len(largest.literals):,} literals, {most:,} of them from {mode}, so the search"
        yield Diagnostic(mode.file, mode.line, f"{message} will see little of it. Lower i or this mode's recall.")


def _giveaways(engine: Engine, bottoms: list[Bottom]) -> Iterator[Diagnostic]:
    """Single literals that hold of nearly every positive, and of next to no negative."""
    task = engine.task
    labels = task.examples.labels
    shared = Counter(clause for bottom in bottoms for clause in _first_literals(task, bottom))
    if min(np.count_nonzero(labels), np.count_nonzero(~labels)) < 2:
        return
    trial = _spread(labels) | _spread(~labels)
    blamed = set()
    for clause, times in shared.items():
        predicate = clause.body[0].predicate
        if times < max(len(bottoms) - 1, 1) or predicate in blamed:
            continue
        try:
            if not (_separates(engine, clause, trial) and _separates(engine, clause, labels | True)):
                continue
        except InputError:  # the search reports a rule that goes wrong, if it comes to it
            continue
        blamed.add(predicate)
        mode = next((mode for mode in task.body_modes if mode.predicate.name == predicate.name), task.head_modes[0])
        message = f"{write(clause.body[0])} alone tells {write(clause.head)}, so {predicate} may give the target away."
        yield Diagnostic(mode.file, mode.line, f"{message} Remove it, unless it is known before the target is.")


def _first_literals(task: Task, bottom: Bottom) -> dict[Clause, None]:
    given = set(bottom.given)
    first = (
        literal
        for literal, mode in bottom.uses
        if all(bottom.literals[literal][1][place] in given for place in task.body_modes[mode].inputs)
    )
    return dict.fromkeys(bottom.clause([literal]) for literal in islice(first, 2000))


def _spread(which: Mask) -> Mask:
    numbers, chosen = np.flatnonzero(which), np.zeros(len(which), np.bool_)
    chosen[numbers[:: -(-len(numbers) // _TRIAL)]] = True
    return chosen


def _separates(engine: Engine, clause: Clause, among: Mask) -> bool:
    labels = engine.task.examples.labels
    positives, negatives = pack(among & labels), pack(among & ~labels)
    if (found := count(engine.cover(clause, positives))) < _NEARLY_ALL * count(positives):
        return False
    return count(engine.cover(clause, negatives)) <= (1 - _NEARLY_ALL) * min(found, count(negatives))
