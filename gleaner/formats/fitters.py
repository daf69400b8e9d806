"""Background that comes from the training examples: the target's known links, and thresholds for numbers."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from gleaner.errors import Problem
from gleaner.logic.atoms import bare, quote
from gleaner.logic.modes import INPUT, OUTPUT
from gleaner.logic.terms import Predicate, variables
from gleaner.program import THRESHOLDS, Facts, Lookup, no_rows
from gleaner.symbols import Ids
from gleaner.task import Mask, Task, distinct_rows, is_symmetric, rows_in

_QUANTILES = 16  # of the values near the positives, and as many of those near any example


def with_fitters(task: Task) -> Task:
    """The task with what its modes and its background call for."""
    task, background, shape = replace(task, fitted=list(task.fitted)), task.background, task.examples.shape
    recursive = [mode for mode in task.body_modes if mode.predicate == task.target]
    listed = shape.is_flat and len(background.facts.get(task.target, ()))
    listed = listed and any(
        background.depends(m.predicate, [task.target]) for m in task.body_modes if m not in recursive
    )
    symmetric = bool(recursive or listed) and is_symmetric(task.all_examples)
    if listed:
        task.fitted.append(ListedLinks([task.target], symmetric))
        message = f"rules read the facts of the target {task.target}. Held-out examples are hidden from them, but "
        message += "training examples are not. Use the target itself in a modeb, or remove those facts."
        task.problems.append(Problem(*background.origins.get(task.target, (task.file, 0)), message))
    for mode in (mode for mode in recursive if mode.shape != shape):
        task.problems.append(Problem(mode.file, mode.line, f"{mode} is not used: it nests unlike the modeh."))
    task.body_modes = [mode for mode in task.body_modes if mode not in recursive or mode.shape == shape]
    if any(mode.shape == shape for mode in recursive):
        name = f"known_{shape.name}" if shape.name.isidentifier() else f"known_{bare(shape.name)}"
        while any(bare(predicate.name) == name for predicate in background.predicates):
            name += "_"
        table = Predicate(name if name.isidentifier() and name.isascii() else quote(name), len(variables(shape)))
        task = task.with_lookup(Lookup(table, symmetric))
        task.body_modes = [replace(mode, shape=table.shape) if mode in recursive else mode for mode in task.body_modes]
        task.fitted.append(KnownLinks([table], symmetric))
    if any(map(task.is_threshold, task.body_modes)):
        task.fitted.append(Thresholds([THRESHOLDS]))
    return task


@dataclass
class ListedLinks:
    """The background's own facts of the target, less those that are held out."""

    predicates: list[Predicate]
    symmetric: bool

    def facts(self, task: Task, searched: Mask) -> Facts:
        rows = self.links(task, searched)
        held_out = np.concatenate([task.examples.rows[~searched], rows[:0] if task.withheld is None else task.withheld])
        held_out = held_out[np.isin(held_out, rows, kind="table").all(axis=1)]
        hidden = rows_in(rows, held_out) | (rows_in(rows[:, ::-1], held_out) if self.symmetric else False)
        return {self.predicates[0]: rows[~hidden]}

    def links(self, task: Task, searched: Mask) -> Ids:
        listed = task.background.facts.get(task.target) if task.examples.shape.is_flat else None
        return task.examples.rows[:0] if listed is None else listed


class KnownLinks(ListedLinks):
    """Those, and the positives searched."""

    def links(self, task: Task, searched: Mask) -> Ids:
        positives = task.examples.rows[searched & task.examples.labels]
        return distinct_rows(np.concatenate([super().links(task, searched), positives]))


@dataclass
class Thresholds:
    """For each type that is compared, quantiles of the numbers that the modes reach from the searched examples."""

    predicates: list[Predicate]

    def facts(self, task: Task, searched: Mask) -> Facts:
        kinds = sorted({mode.places[0].type for mode in task.body_modes if task.is_threshold(mode)})
        near = [_reached(task, task.examples.rows[which]) for which in (searched & task.examples.labels, searched)]
        numbers, tables = task.symbols.values(), [no_rows(THRESHOLDS)]
        for kind in kinds:
            chosen = []
            for values in (np.flatnonzero(reached[kind]) for reached in near):
                values = values[np.isfinite(numbers[values])]
                values = values[np.argsort(numbers[values], kind="stable")]
                chosen += values[np.linspace(0, len(values) - 1, min(len(values), _QUANTILES)).astype(int)].tolist()
            ordered = sorted(set(chosen), key=lambda value: (numbers[value], task.symbols.texts[value]))
            tables.append(np.array([(task.symbols.number(kind), value) for value in ordered], np.int32).reshape(-1, 2))
        return {THRESHOLDS: np.concatenate(tables)}


def _reached(task: Task, rows: Ids) -> dict[str, Mask]:
    """Per type, the values that tables of facts lead to from some examples."""
    reached: dict[str, Mask] = defaultdict(lambda: np.zeros(len(task.symbols), np.bool_))
    found = [(place.type, column) for place, column in zip(task.head_modes[0].places, rows.T, strict=True)]
    for depth in range(task.settings.i + 1):
        if all(reached[kind][values].all() for kind, values in found):
            break
        for kind, values in found:
            reached[kind][values] = True
        found = []
        for mode in task.body_modes if depth < task.settings.i else ():
            table = task.background.facts.get(mode.predicate)
            if table is not None and mode.shape.is_flat and mode.positions(OUTPUT):
                for position in mode.positions(INPUT):
                    table = table[reached[mode.places[position].type][table[:, position]]]
                found += [(mode.places[position].type, table[:, position]) for position in mode.positions(OUTPUT)]
    return reached
