"""Which tuples are candidates, and whether there are too few or too many of them."""

import math
from itertools import combinations

import numpy as np

from gleaner.errors import InputError
from gleaner.logic.symbols import Ids
from gleaner.prepare.grouping import connected
from gleaner.prepare.negatives import domains, tuples
from gleaner.task.examples import Examples
from gleaner.task.rows import row_numbers, rows_in
from gleaner.task.task import Task

LEAST_LINKS = 10  # so that each of five folds can hide two
# Every candidate is scored by ten models and held in memory for eleven worlds. These limits bound that cost.
MOST_EXAMPLES = 3_000_000
MOST_UNLABELLED = 500_000

_Domains = list[list[int]]  # for each place of the target, the symbols that may stand there


def gather_tuples(task: Task) -> tuple[Examples, list[str]]:
    """The recorded links as positives and the other candidates as negatives, and any warnings."""
    # A test part's links are recorded too, but they can be judged only if the task's own facts describe them.
    given = task.examples if any(split.test.facts for split in task.splits) else task.all_examples
    _check_all_are_listed(task, given)
    unlabelled, notes = _unlabelled(task, given)
    pool = Examples.joined([given, Examples.unlabelled(given.shape, unlabelled)])
    pool = _distinct(_without_loops(task, _without_links_elsewhere(task, pool)))
    _check_enough(task, pool)
    return pool, notes


def _check_all_are_listed(task: Task, given: Examples) -> None:
    total = round(given.total(np.ones(len(given), np.bool_))) if task.generated else len(given)
    if total > MOST_EXAMPLES:
        raise InputError(
            f"{task.file}: there are {total:,} candidates, past the limit of {MOST_EXAMPLES:,}. "
            "`gleaner predict --unlabelled` ranks tuples of any number."
        )
    if total > len(given):
        raise InputError(
            f"{task.file}: its negatives are a sample, which would leave out missing links. "
            f"Take them all with --set negatives={task.generated}."
        )


def _check_enough(task: Task, pool: Examples) -> None:
    links = int(np.count_nonzero(pool.labels))
    fewest = min(links, len(pool) - links)
    if fewest < LEAST_LINKS:
        what = "recorded links" if fewest == links else "tuples that are not links"
        raise InputError(
            f"{task.file}: suggestions need at least {LEAST_LINKS} {what}, to learn how far to trust the clauses, "
            f"and there are {fewest}. `gleaner predict` ranks examples without that."
        )


def _without_links_elsewhere(task: Task, pool: Examples) -> Examples:
    """A tuple is not missing if another part of the task, or the background, has it as a link."""
    links = [task.all_examples.rows[task.all_examples.labels]]
    if pool.shape.is_flat and task.target in task.background.facts:
        links.append(task.background.facts[task.target])
    return pool.select(pool.labels | ~rows_in(pool.rows, np.concatenate(links)))


def _without_loops(task: Task, pool: Examples) -> Examples:
    """A loop has the same value at two places. Few clauses can rule loops out, so they stay only if a link is one."""
    types = [place.type for place in task.head_modes[0].places]
    for one, other in combinations(range(len(types)), 2):
        loops = pool.rows[:, one] == pool.rows[:, other]
        if types[one] == types[other] and not (loops & pool.labels).any():
            pool = pool.select(~loops)
    return pool


def _distinct(pool: Examples) -> Examples:
    _, firsts = np.unique(row_numbers(pool.rows), return_index=True)
    return pool.select(np.sort(firsts))


def _unlabelled(task: Task, given: Examples) -> tuple[Ids, list[str]]:
    """The well-typed tuples within each connected component of the examples, and a warning if they are too many."""
    no_rows = given.rows[:0]
    if task.generated or task.preparation or given.rows.shape[1] < 2:  # the task has every tuple that makes sense
        return no_rows, []
    components = _domains_per_component(task, given)
    counts = [math.prod(map(len, component)) for component in components]
    more = sum(counts) - len(given)
    if more > MOST_UNLABELLED:
        return no_rows, [f"only the task's own examples are candidates: about {more:,} unlabelled tuples are too many."]
    tables = [
        tuples([np.array(values, np.int32) for values in component], np.arange(count))
        for component, count in zip(components, counts, strict=True)
        if count
    ]
    return np.concatenate([no_rows, *tables]), []


def _domains_per_component(task: Task, given: Examples) -> list[_Domains]:
    component_of = connected([given.rows], len(task.symbols))
    sizes = np.bincount(component_of[given.rows[:, 0]], minlength=len(component_of))
    if 2 * sizes.max() > len(given):  # values that are in no example join a component that has most of the examples
        component_of[sizes[component_of] == 0] = sizes.argmax()
    places = range(given.rows.shape[1])
    found: dict[int, _Domains] = {component: [[] for _ in places] for component in np.flatnonzero(sizes).tolist()}
    for place, values in enumerate(domains(task)):
        for value, component in zip(values.tolist(), component_of[values].tolist(), strict=True):
            if component in found:
                found[component][place].append(value)
    return list(found.values())
