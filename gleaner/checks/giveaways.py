"""What all but decides the label: a column of a table, an aggregate of one, or a literal of any other predicate.

Each is tried on a sample of the examples first, and then judged on all of them by one rule, `_all_but_decides`.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from gleaner.aggregates.cells import ABSENT
from gleaner.aggregates.evaluation import Evaluator, number_text
from gleaner.checks.near_columns import Cells, NearColumns, Route
from gleaner.engine.engine import Engine
from gleaner.errors import Diagnostic, InputError
from gleaner.logic.aggregates import Aggregate, Cell, Definition
from gleaner.logic.clauses import Clause
from gleaner.logic.terms import write
from gleaner.models.legend import Giveaway
from gleaner.models.model import Model
from gleaner.search.bottom import Bottom
from gleaner.tables.meanings import comparison_text, value_text
from gleaner.tables.schema import ORDERED, ROW, Column, Schema
from gleaner.tables.table import Floats
from gleaner.task.coverage import pack, unpack
from gleaner.task.rows import Mask
from gleaner.task.task import Task

# A few wrong labels must not hide a giveaway. But where one label is rare, so are the errors of any honest column.
_ERRORS_PER_EXAMPLE = 0.03
_ERRORS_PER_RARE_EXAMPLE = 0.1
_TRIAL_ERRORS = 0.25  # the shares of the positives and of the negatives that a test may get wrong in the sample, added

# With fewer examples, some column fits the labels by chance, and so does a set of values that are each seen once.
_LEAST_EXAMPLES = 10  # of each label
_EXAMPLES_PER_VALUE = 10
_MOST_CODES = 30  # ids, numbers and texts are taken for the codes of categories only if they are this few

_TRIAL_EXAMPLES = 1000  # of each label
_MOST_LITERALS_TRIED = 2000  # per bottom clause
_MOST_VALUES_NAMED = 6
_QUARTILES = (0.5, 0.25, 0.75)  # a quantity is cut at these
_MOST_CLASSES_TRIED = 3  # the commonest. Each costs a walk through the tables
_LEAST_QUESTIONS = 2  # an honest column may well tell one class from the rest
_FILLED = "is not empty"

_Found = tuple[Giveaway, Route]


class _Test(NamedTuple):
    """A test of a column, which is taken to hold of the examples of one label and of no others."""

    errors: float
    label: bool
    words: str


class _Labels(NamedTuple):
    """Some examples' labels, and what an error on each example costs."""

    positive: Mask
    weights: Floats
    words: tuple[str, str] = ("", "")  # for no and for yes, where they stand for a range of a quantity or for a class

    @classmethod
    def of(cls, task: Task, positive: Mask, words: tuple[str, str] = ("", "")) -> _Labels:
        weights = task.examples.weights
        return cls(positive, np.ones(len(positive)) if weights is None else weights, words)

    @classmethod
    def balanced(cls, positive: Mask) -> _Labels:
        return cls(positive, np.where(positive, 1 / positive.sum(), 1 / (~positive).sum()))

    def errors(self, holds: Mask, label: bool) -> float:
        return float(self.weights[holds != (self.positive == label)].sum())


def check_giveaways(engine: Engine, bottoms: list[Bottom]) -> Iterator[Diagnostic]:
    task = engine.task
    for giveaway, route in _columns(task):
        file, line = task.head_modes[0].file, task.head_modes[0].line
        if route:
            file, line = task.background.origins.get(route[-1].projection.predicate, (file, line))
        yield Diagnostic(file, line, giveaway.message)
    yield from _literals(engine, bottoms)


def column_giveaways(task: Task) -> list[Giveaway]:
    return [giveaway for giveaway, _ in _columns(task)]


def _questions(task: Task) -> list[_Labels]:
    """The label as questions of yes or no, each with enough examples of both answers."""
    examples, questions = task.examples, []
    if examples.is_yes_or_no:
        questions.append(_Labels.of(task, examples.labels))
    elif examples.values is not None and len(examples):
        for cut in dict.fromkeys(np.quantile(examples.values, _QUARTILES, method="lower").tolist()):
            words = f"at most {number_text(cut)}", f"above {number_text(cut)}"
            questions.append(_Labels.of(task, examples.values > cut, words))
    elif examples.classes is not None:
        for number, _ in Counter(examples.classes.tolist()).most_common(_MOST_CLASSES_TRIED):
            name = repr(task.classes[number])
            questions.append(_Labels.of(task, examples.classes == number, (f"not {name}", name)))
    return [labels for labels in questions if _rarer_count(labels.positive) >= _LEAST_EXAMPLES]


def _confirmed(task: Task, find: Callable[[_Labels], list[_Found]]) -> list[_Found]:
    """What `find` gives for enough of the questions, with its test for the first of them."""
    questions = _questions(task)
    by_remedy: defaultdict[str, list[_Found]] = defaultdict(list)
    for labels in questions:
        for giveaway, route in find(labels):
            by_remedy[giveaway.ignore].append((giveaway, route))
    return [found[0] for found in by_remedy.values() if len(found) >= min(_LEAST_QUESTIONS, len(questions))]


def _all_but_decides(errors: float, labels: _Labels) -> bool:
    total, positives = labels.weights.sum(), labels.weights[labels.positive].sum()
    rare = min(positives, total - positives)
    return bool(errors <= min(_ERRORS_PER_EXAMPLE * total, _ERRORS_PER_RARE_EXAMPLE * rare))


def _trial_examples(labels: Mask) -> Mask:
    """Some of each label, evenly spaced."""
    chosen = np.zeros_like(labels)
    for numbers in (np.flatnonzero(labels), np.flatnonzero(~labels)):
        chosen[numbers[:: math.ceil(len(numbers) / _TRIAL_EXAMPLES)]] = True
    return chosen


def _rarer_count(labels: Mask) -> int:
    return int(min(labels.sum(), (~labels).sum()))


# Columns


def _columns(task: Task) -> list[_Found]:
    return _confirmed(task, partial(_columns_deciding, task, task.schema)) if task.schema else []


def _columns_deciding(task: Task, schema: Schema, labels: _Labels) -> list[_Found]:
    rows = task.examples.rows
    trial = _trial_examples(labels.positive)
    trial_labels = _Labels.balanced(labels.positive[trial])
    near, tester = NearColumns(task, schema), _ColumnTester(task)
    found: dict[tuple[str, str], _Found] = {}
    for cells in near.walk(rows[trial]):
        is_explained = any(position in found for position in cells.positions)
        if is_explained or tester.best_test(cells, trial_labels).errors > _TRIAL_ERRORS:
            continue
        test = tester.best_test(near.for_examples(cells, rows), labels)
        if _all_but_decides(test.errors, labels):
            found[cells.positions[-1]] = _giveaway(cells, test, labels), cells.route
    return _whole_tables_once(list(found.values()), schema)


def _giveaway(cells: Cells, test: _Test, labels: _Labels) -> Giveaway:
    table, name = cells.positions[-1]
    return Giveaway(
        table=table,
        column=cells.column.header,
        test=test.words,
        label=test.label,
        label_words=labels.words[test.label],
        errors=round(test.errors),
        examples=round(labels.weights.sum()),
        ignore=table if cells.is_the_row and test.words == _FILLED else f"{table}.{name}",
    )


def _whole_tables_once(found: list[_Found], schema: Schema) -> list[_Found]:
    """If each column of a table tells the label by being filled, it is the row that tells, and the table must go."""
    filled = Counter(giveaway.table for giveaway, _ in found if giveaway.test == _FILLED)
    by_remedy: dict[str, _Found] = {}
    for giveaway, route in found:
        table = giveaway.table
        columns = {name for p in schema.projections if p.table == table for name in p.columns} - {ROW}
        entered_at = {step.projection.columns[place] for step in route[-1:] for place in step.entries}
        if table != schema.target.table and filled[table] >= max(len(columns - entered_at), 1):
            giveaway.ignore = table
        by_remedy.setdefault(giveaway.ignore, (giveaway, route))
    return list(by_remedy.values())


class _ColumnTester:
    """An example may have several cells in a column. A test holds of it if it holds of one of them."""

    def __init__(self, task: Task) -> None:
        self._texts, self._numbers = task.symbols.texts, task.symbols.values()

    def best_test(self, cells: Cells, labels: _Labels) -> _Test:
        """Of equally good tests, the simplest, and one for the positives."""
        filled = _holds(cells.examples, labels)
        tests = [_Test(labels.errors(filled, label), label, _FILLED) for label in (True, False)]
        others = list(self._thresholds(cells, labels)) if cells.column.kind in ORDERED else []
        others += self._sets(cells, labels)
        tests += sorted(others, key=lambda test: not test.label)
        return min(tests, key=lambda test: round(test.errors, 9))

    def _thresholds(self, cells: Cells, labels: _Labels) -> Iterator[_Test]:
        numbers = self._numbers[cells.values]
        ascending = np.argsort(numbers)[: np.count_nonzero(~np.isnan(numbers))]  # NaN is sorted last
        if not len(ascending):
            return
        for operator, order in ((">=", ascending[::-1]), ("<=", ascending)):
            if not cells.is_single:  # an example passes from its most extreme cell on
                order = order[np.sort(np.unique(cells.examples[order], return_index=True)[1])]
            examples = cells.examples[order]
            ends = np.flatnonzero(np.append(np.diff(numbers[order]) != 0, True))
            surplus = np.cumsum(np.where(labels.positive[examples], 1, -1) * labels.weights[examples])[ends]
            for label, gains in ((True, surplus), (False, -surplus)):
                best = int(gains.argmax())
                errors = float(labels.weights[labels.positive == label].sum() - gains[best])
                threshold = self._text(cells.values[order[ends[best]]], cells.column)
                yield _Test(errors, label, f"is {comparison_text(operator, threshold, cells.column.kind)}")

    def _sets(self, cells: Cells, labels: _Labels) -> Iterator[_Test]:
        most = len(labels.positive) // _EXAMPLES_PER_VALUE
        if cells.column.kind != "category":
            most = min(most, _MOST_CODES)
        values, codes = np.unique(cells.values, return_inverse=True)
        if not 0 < len(values) <= most:
            return
        signed = np.where(labels.positive[cells.examples], 1, -1) * labels.weights[cells.examples]
        surplus = np.bincount(codes, signed)
        size = np.bincount(codes, np.abs(signed))
        for label, gains in ((True, surplus), (False, -surplus)):
            # Where examples have many cells, a value that both labels have would let every example pass.
            chosen = gains > 0 if cells.is_single else gains > (1 - 2 * _ERRORS_PER_RARE_EXAMPLE) * size
            if chosen.any():
                errors = labels.errors(_holds(cells.examples[chosen[codes]], labels), label)
                yield _Test(errors, label, f"is {self._listed(values[chosen], cells.column)}")

    def _listed(self, values: np.ndarray, column: Column) -> str:
        named = sorted(self._text(value, column) for value in values[:_MOST_VALUES_NAMED])
        if len(values) > len(named):
            return f"one of {len(values):,} values, such as {named[0]}"
        return " or ".join(named)

    def _text(self, value: int, column: Column) -> str:
        return value_text(self._texts[value], column.kind)


def _holds(examples: np.ndarray, labels: _Labels) -> Mask:
    holds = np.zeros_like(labels.positive)
    holds[examples] = True
    return holds


# Aggregates of dated rows


def aggregate_giveaways(task: Task, model: Model) -> list[Giveaway]:
    """The rows are from the past, but a cell that was changed later, such as a status, still shows the future."""
    if task.schema is None or model.date is None:
        return []
    suspects = [definition for definition in model.aggregates if _cell_read(definition.aggregate)]
    suspects.sort(key=lambda definition: str(definition.aggregate.rows))  # the evaluator keeps one set of rows
    find = partial(_aggregates_deciding, task, task.schema, model.date, suspects)
    return [giveaway for giveaway, _ in _confirmed(task, find)]


def _cell_read(aggregate: Aggregate) -> Cell | None:
    if aggregate.rows is None:
        return None
    return aggregate.conditions[0].cell if aggregate.conditions else aggregate.cell


def _aggregates_deciding(
    task: Task, schema: Schema, date: Cell, suspects: list[Definition], labels: _Labels
) -> list[_Found]:
    trial = _trial_examples(labels.positive)
    trial_labels = _Labels.balanced(labels.positive[trial])
    on_trial = Evaluator(task.background, date, task.examples.rows[trial])
    found: dict[str, _Found] = {}
    for definition in suspects:
        cells = _values_as_cells(definition.aggregate, on_trial, schema)
        if _ColumnTester(task).best_test(cells, trial_labels).errors > _TRIAL_ERRORS:
            continue
        cells = _values_as_cells(definition.aggregate, Evaluator(task.background, date, task.examples.rows), schema)
        test = _ColumnTester(task).best_test(cells, labels)
        if _all_but_decides(test.errors, labels):
            giveaway = _giveaway(cells, test, labels)
            giveaway.aggregate = definition.predicate.name
            found.setdefault(giveaway.ignore, (giveaway, ()))
    return list(found.values())


def _values_as_cells(aggregate: Aggregate, evaluator: Evaluator, schema: Schema) -> Cells:
    """An aggregate's values, as if they were the cells of the column that it reads."""
    cell = _cell_read(aggregate)
    assert cell
    constants = evaluator.constants(aggregate)
    examples = np.flatnonzero(constants != ABSENT)
    column = Column(
        cell.column, schema[cell.table][cell.column].header, "number" if aggregate.is_number else "category"
    )
    return Cells(examples, constants[examples], column, (), 0, ((cell.table, cell.column),))


# Literals of rules, and of facts that come from no table


def _literals(engine: Engine, bottoms: list[Bottom]) -> Iterator[Diagnostic]:
    task = engine.task
    if _rarer_count(task.examples.labels) < 2:
        return
    occurrences = Counter(clause for bottom in bottoms for clause in _clauses_of_one_literal(task, bottom))
    all_but_one = max(len(bottoms) - 1, 1)
    trial = _trial_examples(task.examples.labels)
    reported = set()
    for clause, times in occurrences.items():
        predicate = clause.body[0].predicate
        if times >= all_but_one and predicate not in reported and _tells_label(engine, clause, trial):
            reported.add(predicate)
            yield _literal_warning(task, clause)


def _clauses_of_one_literal(task: Task, bottom: Bottom) -> list[Clause]:
    """The different clauses whose body is one literal that takes all its inputs from the head."""
    given = set(bottom.head_inputs)
    of_columns = {projection.predicate for projection in task.schema.projections} if task.schema else set()
    modes = {number for number, mode in enumerate(task.body_modes) if mode.predicate not in of_columns}
    if task.schema:  # a comparison of the head's own argument is a test of a column too
        modes = {number for number in modes if not task.is_threshold(task.body_modes[number])}

    if not modes:
        return []

    def follows_head(literal: int, mode: int) -> bool:
        _, operands = bottom.literals[literal]
        return all(operands[place] in given for place in task.body_modes[mode].inputs)

    literals = (literal for literal, mode in bottom.uses if mode in modes and follows_head(literal, mode))
    return list(dict.fromkeys(bottom.clause([literal]) for literal in islice(literals, _MOST_LITERALS_TRIED)))


def _tells_label(engine: Engine, clause: Clause, trial: Mask) -> bool:
    labels = _Labels.of(engine.task, engine.task.examples.labels)
    try:
        covered = unpack(engine.cover(clause, pack(trial)), len(trial))
        if _Labels.balanced(labels.positive[trial]).errors(covered[trial], label=True) > _TRIAL_ERRORS:
            return False
        return _all_but_decides(labels.errors(unpack(engine.cover(clause), len(trial)), label=True), labels)
    except InputError:  # the search reports a rule that goes wrong, if it comes to it
        return False


def _literal_warning(task: Task, clause: Clause) -> Diagnostic:
    [literal] = clause.body
    mode = next((mode for mode in task.body_modes if mode.predicate.name == literal.name), task.head_modes[0])
    message = (
        f"{write(literal)} alone tells {write(clause.head)}, so {literal.predicate} may give the target away. "
        "Remove it, unless it is known before the target is."
    )
    return Diagnostic(mode.file, mode.line, message)
