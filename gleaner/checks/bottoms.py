"""What the bottom clauses of a few positives show: that they are empty or huge, or hold a giveaway."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from gleaner.checks.giveaways import check_giveaways
from gleaner.engine.engine import Engine
from gleaner.errors import Diagnostic, InputError
from gleaner.search.bottom import Bottom, saturate
from gleaner.support.wording import counted
from gleaner.task.task import Task

# These bound the time that the checks take.
_BOTTOM_CLAUSES = 8
_MOST_POSITIVES_TRIED = 200  # in search of one whose bottom clause is not empty
_ENOUGH_LITERALS = 40_000  # in all, after which no further bottom clause is built

_HUGE = 50_000  # literals. A search sees only a small share of so many


def check_bottoms(engine: Engine) -> list[Diagnostic]:
    task = engine.task
    engine = engine.fitted_on(np.ones(len(task.examples), np.bool_))
    positives = np.random.default_rng(0).permutation(np.flatnonzero(task.examples.labels))
    try:
        bottoms = _first_bottoms(engine, positives)
        diagnostics = [*_check_empty(engine, bottoms, positives), *_check_huge(task, list(bottoms.values()))]
    except InputError as error:
        return [error.problem(task.file)]
    return diagnostics + list(check_giveaways(engine, [bottom for bottom in bottoms.values() if bottom.literals]))


def _first_bottoms(engine: Engine, positives: np.ndarray) -> dict[int, Bottom]:
    bottoms = {}
    for seed in positives[:_BOTTOM_CLAUSES].tolist():
        bottoms[seed] = saturate(engine, engine.task.examples.rows[seed])
        if len(bottoms) > 1 and sum(len(bottom.literals) for bottom in bottoms.values()) >= _ENOUGH_LITERALS:
            break
    return bottoms


def _check_empty(engine: Engine, bottoms: dict[int, Bottom], positives: np.ndarray) -> Iterator[Diagnostic]:
    task = engine.task
    if task.history.date and task.history.offers:  # all that is known may be in dated rows, which only aggregates read
        return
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
