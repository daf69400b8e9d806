"""Background that comes from the training examples: the target's known links, and thresholds for numbers."""

from dataclasses import dataclass, replace

import numpy as np

from gleaner.errors import Diagnostic
from gleaner.logic.atoms import bare, quote
from gleaner.logic.modes import Mode
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Predicate, variables, write
from gleaner.prepare.reaching import listed_table, reached_values
from gleaner.task.background import THRESHOLDS, Facts, Lookup, no_rows
from gleaner.task.rows import Mask, distinct_rows, rows_in
from gleaner.task.task import Task, is_symmetric

_QUANTILES = 16  # of the values near the positives, and as many of those near any example


def with_fitters(task: Task) -> Task:
    """The task with what its modes and its background call for."""
    task, background, shape = replace(task, fitted=list(task.fitted)), task.background, task.examples.shape
    recursive = [mode for mode in task.body_modes if mode.predicate == task.target]
    readers = {m.predicate for m in task.body_modes if m not in recursive and _reads_facts_of_target(task, m)}
    symmetric = bool(recursive or readers) and is_symmetric(task.all_examples)
    if readers:
        task.fitted.append(ListedLinks([task.target], symmetric, sorted(readers)))
    for mode in (mode for mode in recursive if mode.shape != shape):
        task.diagnostics.append(Diagnostic(mode.file, mode.line, f"{mode} is not used: it nests unlike the modeh."))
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


def _reads_facts_of_target(task: Task, mode: Mode) -> bool:
    """A nested mode, such as not(t(+person)), may call any predicate that it names."""
    background = task.background
    if not len(background.facts.get(task.target, ())):
        return False
    return any(background.depends(named, [task.target]) for named in background.mentioned_in(write(mode.shape)))


@dataclass
class Links:
    """A table of the target's links, which has no held-out example and no mirror of one."""

    predicates: list[Predicate]
    symmetric: bool

    def among(self, links: Ids, examples: Ids) -> Mask:
        """Which links are one of the examples, or the mirror of one."""
        examples = examples[np.isin(examples, links, kind="table").all(axis=1)]
        found = rows_in(links, examples)
        if self.symmetric:
            found |= rows_in(links[:, ::-1], examples)
        return found

    def without_held_out(self, links: Ids, task: Task, searched: Mask) -> Ids:
        held_out = task.examples.rows[~searched]
        if task.withheld is not None:
            held_out = np.concatenate([held_out, task.withheld])
        return links[~self.among(links, held_out)]


@dataclass
class ListedLinks(Links):
    """The background's own facts of the target, as its rules see them.

    A rule does not know which example is being proved, so that example alone cannot be hidden from it. If the facts
    list examples, they may list those that the model will be tried on too, and so the rules see none of them.
    """

    readers: list[Predicate]  # those of the modes that may call the target

    def facts(self, task: Task, searched: Mask) -> Facts:
        if self.lists_examples(task, task.examples.rows[searched]):
            return {task.target: no_rows(task.target)}
        return {task.target: self.without_held_out(_listed(task), task, searched)}

    def lists_examples(self, task: Task, examples: Ids) -> bool:
        """The facts of a nested target are whole terms, which cannot be compared with examples, so they count."""
        return not task.examples.shape.is_flat or bool(self.among(_listed(task), examples).any())


class KnownLinks(Links):
    """What the target as a body literal looks up: the background's facts of it, and the positives searched."""

    def facts(self, task: Task, searched: Mask) -> Facts:
        positives = task.examples.rows[searched & task.examples.labels]
        links = distinct_rows(np.concatenate([_listed(task), positives]))
        return {self.predicates[0]: self.without_held_out(links, task, searched)}


def _listed(task: Task) -> Ids:
    listed = task.background.facts.get(task.target) if task.examples.shape.is_flat else None
    return task.examples.rows[:0] if listed is None else listed


@dataclass
class Thresholds:
    """For each type that is compared, quantiles of the numbers that the modes reach from the searched examples."""

    predicates: list[Predicate]

    def facts(self, task: Task, searched: Mask) -> Facts:
        kinds = sorted({mode.places[0].type for mode in task.body_modes if task.is_threshold(mode)})
        near = [
            reached_values(task, task.examples.rows[which], lambda mode, _: listed_table(task, mode))
            for which in (searched & task.examples.labels, searched)
        ]
        numbers, tables = task.symbols.values(), [no_rows(THRESHOLDS)]
        for kind in kinds:
            chosen = []
            for values in (reached[kind] for reached in near):
                values = values[np.isfinite(numbers[values])]
                values = values[np.argsort(numbers[values], kind="stable")]
                chosen += values[np.linspace(0, len(values) - 1, min(len(values), _QUANTILES)).astype(int)].tolist()
            ordered = sorted(set(chosen), key=lambda value: (numbers[value], task.symbols.texts[value]))
            tables.append(np.array([(task.symbols.number(kind), value) for value in ordered], np.int32).reshape(-1, 2))
        return {THRESHOLDS: np.concatenate(tables)}
