"""The tuples that suggestions are about: the recorded links, and all that might be added."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.logic.modes import INPUT, OUTPUT
from gleaner.logic.symbols import Ids
from gleaner.prepare.fitters import Links
from gleaner.prepare.grouping import connected, mirror_pairs
from gleaner.prepare.negatives import domains, tuples
from gleaner.task.folds import DEFAULT_FOLDS, stratified
from gleaner.task.rows import Mask, row_numbers, rows_in
from gleaner.task.task import Examples, Task, is_symmetric

LEAST_LINKS = 10
MOST_EXAMPLES = 3_000_000
MOST_UNLABELLED = 500_000
_FEW_LINKS = 3  # per entity that has any


class Entities(NamedTuple):
    """The values at one place of the target."""

    place: int
    values: Ids
    of: Array  # each candidate's, as a number into `values`

    def totals(self, amounts: Array) -> Array:
        return np.bincount(self.of, amounts, len(self.values))


@dataclass(frozen=True)
class Candidates:
    engine: Engine  # its examples are the candidates, each once, and its positives are the recorded links
    symmetric: bool
    random_state: int
    notes: list[str]

    @property
    def examples(self) -> Examples:
        return self.engine.task.examples

    @property
    def recorded(self) -> Mask:
        return self.examples.labels

    @cached_property
    def entities(self) -> list[Entities]:
        head = self.engine.task.head_modes[0]
        places = head.positions(INPUT, OUTPUT) or range(len(head.places))
        return [Entities(place, *np.unique(self.examples.rows[:, place], return_inverse=True)) for place in places]

    @cached_property
    def mirrors(self) -> Array:
        """The number of each candidate's mirror in a symmetric relation, and otherwise its own."""
        rows, own = self.examples.rows, np.arange(len(self.examples))
        if not self.symmetric:
            return own
        numbers, wanted = row_numbers(rows), row_numbers(rows[:, ::-1])
        order = np.argsort(numbers)
        found = order[np.searchsorted(numbers, wanted, sorter=order) % len(order)]
        return np.where(numbers[found] == wanted, found, own)

    def random(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([self.random_state, *purpose.encode()])

    @cached_property
    def link_folds(self) -> Ids:
        """Folds that keep only mirrors together."""
        return self._folds(mirror_pairs(self.examples.rows) if self.symmetric else None)

    @cached_property
    def folds(self) -> Ids:
        """Those of the models. Where entities have few links, one model ranks all the rivals for each.

        Not so if the background holds the known links: an entity's other links are then the best evidence.
        """
        linked, owners = max(
            ((np.count_nonzero(entities.totals(self.recorded)), entities.of) for entities in self.entities),
            key=itemgetter(0),
        )
        few = linked >= max(self.recorded.sum() / _FEW_LINKS, LEAST_LINKS)
        looks_up = any(isinstance(fitter, Links) for fitter in self.engine.task.fitted)
        return self._folds(owners) if few and not looks_up and not self.symmetric else self.link_folds

    def _folds(self, groups: Ids | None) -> Ids:
        return stratified(replace(self.examples, groups=groups), DEFAULT_FOLDS, self.random("folds"))


def gather(engine: Engine, random_state: int) -> Candidates:
    """The task's examples and its unlabelled tuples."""
    task = engine.task
    # A test part's links are recorded too, but they can be judged only if the task's own facts describe them.
    given = task.examples if any(split.test.facts for split in task.splits) else task.all_examples
    _check_size(task, given)
    unlabelled, notes = _unlabelled(task, given)
    pool = _distinct(task, Examples.joined([given, Examples.unlabelled(given.shape, unlabelled)]))
    links = int(np.count_nonzero(pool.labels))
    if (fewest := min(links, len(pool) - links)) < LEAST_LINKS:
        what = "recorded links" if fewest == links else "tuples that are not links"
        raise InputError(
            f"{task.file}: suggestions need at least {LEAST_LINKS} {what}, to learn how far to trust the clauses, "
            f"and there are {fewest}. `gleaner predict` ranks examples without that."
        )
    symmetric = is_symmetric(pool)
    # Text needs its documents.
    groups = pool.groups if task.preparation else mirror_pairs(pool.rows) if symmetric else None
    examples = replace(Examples.unlabelled(given.shape, pool.rows), labels=pool.labels, groups=groups)
    return Candidates(engine.original.with_examples(examples), symmetric, random_state, notes)


def _distinct(task: Task, pool: Examples) -> Examples:
    """Each tuple once, less those that are links elsewhere in the task, and loops if no link is one."""
    listed = task.background.facts.get(task.target) if pool.shape.is_flat else None
    links = [task.all_examples.rows[task.all_examples.labels], pool.rows[:0] if listed is None else listed]
    pool = pool.select(pool.labels | ~rows_in(pool.rows, np.concatenate(links)))
    for (one, place), (other, second) in combinations(enumerate(task.head_modes[0].places), 2):
        loops = pool.rows[:, one] == pool.rows[:, other]
        if place.type == second.type and not (loops & pool.labels).any():  # few clauses can say that two things differ
            pool = pool.select(~loops)
    return pool.select(np.sort(np.unique(row_numbers(pool.rows), return_index=True)[1]))


def _check_size(task: Task, given: Examples) -> None:
    total = round(given.total(np.ones(len(given), np.bool_))) if task.generated else len(given)
    instead = "`gleaner predict --unlabelled` ranks tuples of any number."
    if total > MOST_EXAMPLES:
        raise InputError(f"{task.file}: there are {total:,} candidates, past the limit of {MOST_EXAMPLES:,}. {instead}")
    if total > len(given):
        raise InputError(
            f"{task.file}: its negatives are a sample, which would leave out missing links. "
            f"Take them all with --set negatives={task.generated}."
        )


def _unlabelled(task: Task, given: Examples) -> tuple[Ids, list[str]]:
    """The well-typed tuples within each connected component of the examples."""
    none, width = given.rows[:0], given.rows.shape[1]
    if task.generated or task.preparation or width < 2:  # the task has every tuple that makes sense
        return none, []
    parts = connected([given.rows], len(task.symbols))
    sizes = np.bincount(parts[given.rows[:, 0]], minlength=len(parts))
    if 2 * sizes.max() > len(given):  # values that are in no example join a component that has most of them
        parts[sizes[parts] == 0] = sizes.argmax()
    members: dict[int, list[list[int]]] = {part: [[] for _ in range(width)] for part in np.flatnonzero(sizes).tolist()}
    for place, values in enumerate(domains(task)):
        for value, part in zip(values.tolist(), parts[values].tolist(), strict=True):
            if part in members:
                members[part][place].append(value)
    counts = [math.prod(map(len, places)) for places in members.values()]
    if (more := sum(counts) - len(given)) > MOST_UNLABELLED:
        return none, [f"only the task's own examples are candidates: about {more:,} unlabelled tuples are too many."]
    made = (
        tuples([np.array(values, np.int32) for values in places], np.arange(count))
        for places, count in zip(members.values(), counts, strict=True)
        if count
    )
    return np.concatenate([none, *made]), []
