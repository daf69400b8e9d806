"""Background that comes from the training examples: the target's known links, and thresholds for numbers."""

from dataclasses import dataclass, replace

import numpy as np

from gleaner.errors import Diagnostic
from gleaner.logic.atoms import bare, quote
from gleaner.logic.modes import Mode
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Predicate, variables, write
from gleaner.prepare.reaching import Reached, listed_table, reached_values
from gleaner.task.background import THRESHOLDS, Facts, no_rows
from gleaner.task.examples import is_symmetric
from gleaner.task.lookup import Lookup
from gleaner.task.rows import Mask, distinct_rows
from gleaner.task.task import Task
from gleaner.task.visibility import Visibility

# So many of the values near the positives, and as many of those near any example. More would cut more finely, and
# make bottom clauses larger.
_QUANTILES = 16
_QUANTILES_IN_ALL = 8000  # over all types, so a table with thousands of columns has fewer for each
_LEAST_QUANTILES = 3  # the least, the median and the greatest


def with_fitters(task: Task) -> Task:
    """The task with the fitters that its modes and its background call for."""
    task = replace(task, fitted=list(task.fitted))
    callers = _callers_of_target(task)
    if callers or any(mode.predicate == task.target for mode in task.body_modes):
        visibility = Visibility(is_symmetric(task.all_examples))
        if callers:
            task.fitted.append(ListedLinks([task.target], visibility, callers))
        task = _with_known_links(task, visibility)
    if task.history or any(map(task.is_threshold, task.body_modes)):
        task = with_thresholds(task)
    return task


def with_thresholds(task: Task) -> Task:
    """The task with the fitter that offers constants to comparisons."""
    if any(isinstance(fitter, Thresholds) for fitter in task.fitted):
        return task
    return replace(task, fitted=[*task.fitted, Thresholds([THRESHOLDS])])


def _callers_of_target(task: Task) -> list[Predicate]:
    """The predicates of the other modes that may reach the background's facts of the target."""
    background = task.background
    if not len(background.facts.get(task.target, ())):
        return []

    def may_call_target(mode: Mode) -> bool:
        named = background.mentioned_in(write(mode.shape))  # a nested mode, such as not(t(+person)), may call any
        return any(background.depends(predicate, [task.target]) for predicate in named)

    return sorted({mode.predicate for mode in task.body_modes if may_call_target(mode)} - {task.target})


def _with_known_links(task: Task, visibility: Visibility) -> Task:
    """The task with the target's body modes, if it has any, turned into modes of a lookup."""
    table = _table_of_known_links(task)
    modes = []
    needs_lookup = False
    for mode in task.body_modes:
        if mode.predicate != task.target:
            modes.append(mode)
        elif mode.shape == task.examples.shape:
            modes.append(replace(mode, shape=table.shape))
            needs_lookup = True
        else:
            task.diagnostics.append(Diagnostic(mode.file, mode.line, f"{mode} is not used: it nests unlike the modeh."))
    task = replace(task, body_modes=modes)
    if needs_lookup:
        task = task.with_lookup(Lookup(table, visibility.symmetric))
        task.fitted.append(KnownLinks([table], visibility))
    return task


def _table_of_known_links(task: Task) -> Predicate:
    """For the target `t`, it is `known_t`, with underscores added until no predicate of the task has that name."""
    shape = task.examples.shape
    taken = {bare(predicate.name) for predicate in task.background.predicates}
    name = "known_" + (shape.name if shape.name.isidentifier() else bare(shape.name))
    while name in taken:
        name += "_"
    if not (name.isidentifier() and name.isascii()):
        name = quote(name)
    return Predicate(name, len(variables(shape)))


@dataclass
class Links:
    """A table of the target's links, without those that are hidden from any held-out example."""

    predicates: list[Predicate]
    visibility: Visibility

    def hidden(self, links: Ids, examples: Ids) -> Mask:
        # There may be millions of examples, and most have a value that no link has.
        possible = examples[np.isin(examples, links, kind="table").all(axis=1)]
        return self.visibility.hidden_from_any(links, possible)

    def without_held_out(self, links: Ids, task: Task, searched: Mask) -> Ids:
        held_out = task.examples.rows[~searched]
        if task.withheld is not None:
            held_out = np.concatenate([held_out, task.withheld])
        return links[~self.hidden(links, held_out)]


@dataclass
class ListedLinks(Links):
    """The background's own facts of the target, as its rules see them.

    A rule does not know which example is being proved, so that example alone cannot be hidden from it. If the facts
    list examples, they may list those that the model will be tried on too, and so the rules see none of them.
    """

    callers: list[Predicate]  # those of the modes that may call the target

    def facts(self, task: Task, searched: Mask) -> Facts:
        if self.lists_examples(task, task.examples.rows[searched]):
            return {task.target: no_rows(task.target)}
        return {task.target: self.without_held_out(_facts_of_target(task), task, searched)}

    def lists_examples(self, task: Task, examples: Ids) -> bool:
        if not task.examples.shape.is_flat:
            return True  # the facts of a nested target are whole terms, which cannot be compared with examples
        return bool(self.hidden(_facts_of_target(task), examples).any())


class KnownLinks(Links):
    """What the target as a body literal looks up: the background's facts of it, and the positives searched."""

    def facts(self, task: Task, searched: Mask) -> Facts:
        positives = task.examples.rows[searched & task.examples.labels]
        links = distinct_rows(np.concatenate([_facts_of_target(task), positives]))
        return {self.predicates[0]: self.without_held_out(links, task, searched)}


def _facts_of_target(task: Task) -> Ids:
    if task.examples.shape.is_flat and task.target in task.background.facts:
        return task.background.facts[task.target]
    return task.examples.rows[:0]


@dataclass
class Thresholds:
    """For each type that is compared, quantiles of the numbers that the modes reach from the searched examples."""

    predicates: list[Predicate]

    def facts(self, task: Task, searched: Mask) -> Facts:
        symbols = task.symbols
        near_positives = _values_near(task, searched & task.examples.labels)
        near_any = _values_near(task, searched)
        numbers = symbols.values()
        rows = []
        types = sorted({mode.places[0].type for mode in task.body_modes if task.is_threshold(mode)})
        count = int(np.clip(_QUANTILES_IN_ALL // max(len(types), 1), _LEAST_QUANTILES, _QUANTILES))
        for type_name in types:
            near = (near_positives[type_name], near_any[type_name])
            chosen = {value for values in near for value in _quantiles(values, count, symbols)}
            for value in sorted(chosen, key=lambda value: (numbers[value], symbols.texts[value])):
                rows.append((symbols.number(type_name), value))
        return {THRESHOLDS: np.array(rows, np.int32).reshape(-1, 2)}


def _values_near(task: Task, which: Mask) -> Reached:
    return reached_values(task, task.examples.rows[which], lambda mode, _: listed_table(task, mode))


def _quantiles(values: Ids, count: int, symbols: Symbols) -> list[int]:
    """Evenly spaced ones, in order of size, among the values that are numbers."""
    numbers = symbols.values()
    values = values[np.isfinite(numbers[values])]
    values = values[np.argsort(numbers[values], kind="stable")]
    return values[np.linspace(0, len(values) - 1, min(len(values), count)).astype(int)].tolist()
