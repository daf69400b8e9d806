"""Bottom clauses: everything that the modes can say about one example.

Saturation builds one in layers. The first layer calls each mode on the head's inputs, and each later one calls them on
the values that the layer before has reached, down to the depth of the setting `i`.
"""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.logic.clauses import Clause
from gleaner.logic.modes import CONSTANT, FIXED, INPUT, OUTPUT, Mode, Place
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Compound, fill, write
from gleaner.task.background import OPEN, THRESHOLDS, Answers, no_rows
from gleaner.task.lookup import Lookup
from gleaner.task.task import Task
from gleaner.task.visibility import Visibility

_CALLS_PER_LITERAL = 50  # of the limit on literals. Many calls have no answer, so a mode may make more calls than that
_MOST_HIDDEN_LINKS = 2  # the example and its mirror
# Through tables of events, each layer would be many times larger than the last. So a mode from a schema adds at most
# this many literals to a layer, or compares this many numbers with thresholds. Other seeds see other rows.
_BREADTH = 30

Operands = tuple[int, ...]  # per leaf of a literal: a variable, or ~ a constant
_ValuesByType = dict[str, list[int]]


@dataclass
class Bottom:
    """A bottom clause. Each variable below the head's arity is the head's leaf with that number."""

    symbols: Symbols
    head: Compound
    head_inputs: list[int]  # the head's input variables
    variables: int  # how many there are
    lookup: Lookup | None
    literals: list[tuple[Compound, Operands]] = field(default_factory=list)  # a shape, and what fills it
    uses: list[tuple[int, int]] = field(default_factory=list)  # a literal, and a body mode that gives it

    def literal(self, number: int) -> Compound:
        shape, operands = self.literals[number]
        term = _term(shape, operands, self.symbols)
        if self.lookup and term.predicate == self.lookup.table:
            return self.lookup.literal(term, self.head)
        return term

    def clause(self, body: list[int] | range) -> Clause:
        """The clause whose body has the literals with these numbers."""
        return Clause(self.head, tuple(map(self.literal, body))).renumbered()


def saturate(engine: Engine, example: Ids) -> Bottom:
    """Build an example's bottom clause."""
    return _Saturation(engine, example.tolist()).run()


def _term(shape: Compound, operands: Operands, symbols: Symbols) -> Compound:
    return fill(shape, [operand if operand >= 0 else symbols.texts[~operand] for operand in operands])


def _evenly_spaced(rows: Ids, most: int | None) -> Ids:
    if most is None or len(rows) <= most:
        return rows
    return rows[np.arange(most) * len(rows) // most]


def _thresholds_by_type(task: Task) -> dict[int, list[int]]:
    found: dict[int, list[int]] = {}
    for kind, threshold in task.background.facts.get(THRESHOLDS, no_rows(THRESHOLDS)).tolist():
        found.setdefault(kind, []).append(threshold)
    return found


class _Saturation:
    def __init__(self, engine: Engine, example: list[int]) -> None:
        self.engine = engine
        self.task = task = engine.task
        self.example = example
        self.variable_of: dict[tuple[int, str], int] = {}  # by value and type
        self.reached: set[int] = set()  # the variables that may be inputs
        self.newly_reached: _ValuesByType = {}  # by the layer that is being built
        self.literal_numbers: dict[tuple[int, Operands], int] = {}  # by the number of a shape, and operands
        self.open_value = task.symbols.number(OPEN) if task.background.rules else -1  # what a rule leaves unbound
        self.thresholds = _thresholds_by_type(task)
        self.breadth = _BREADTH if task.has_modes_from_schema else None
        head = self._head()
        self.bottom = Bottom(task.symbols, head, sorted(self.reached), len(example), task.background.lookup)

    def run(self) -> Bottom:
        older: _ValuesByType = {}
        shape_numbers: dict[Compound, int] = {}
        for depth in range(self.task.settings.i + 1):
            newest = self.newly_reached
            self.newly_reached = {}
            for mode_number, mode in enumerate(self.task.body_modes):
                if self._applies(mode, depth, newest):
                    shape_number = shape_numbers.setdefault(mode.shape, mode_number)
                    self._add_literals(mode_number, shape_number, self._inputs(mode, older, newest))
            if not self.newly_reached:
                break
            older = {kind: older.get(kind, []) + newest.get(kind, []) for kind in older | newest}
        return self.bottom

    def _head(self) -> Compound:
        """The head by the first mode that fits the example. Its inputs count as reached."""
        mode = next(filter(self._fits_example, self.task.head_modes), self.task.head_modes[0])
        operands = []
        for column, (place, value) in enumerate(zip(mode.places, self.example, strict=True)):
            if place.role in (CONSTANT, FIXED):
                operands.append(~value)
                continue
            variable = self.variable_of.setdefault((value, place.type), column)
            operands.append(variable)
            if place.role == INPUT:
                self._reach(variable, value, place.type)
        return _term(mode.shape, tuple(operands), self.task.symbols)

    def _fits_example(self, mode: Mode) -> bool:
        texts = self.task.symbols.texts
        return all(texts[self.example[column]] == mode.places[column].type for column in mode.positions(FIXED))

    def _reach(self, variable: int, value: int, kind: str) -> None:
        if variable not in self.reached and value != self.open_value:
            self.reached.add(variable)
            self.newly_reached.setdefault(kind, []).append(value)

    def _applies(self, mode: Mode, depth: int, newest: _ValuesByType) -> bool:
        """Whether a mode has new calls to make in a layer. The deepest values are only compared with thresholds."""
        if depth == self.task.settings.i and not self.task.is_threshold(mode):
            return False
        if not mode.inputs:
            return depth == 0
        return any(mode.places[column].type in newest for column in mode.inputs)

    def _inputs(self, mode: Mode, older: _ValuesByType, newest: _ValuesByType) -> list[tuple[int, ...]]:
        """The tuples of inputs that have at least one of the newest values."""
        if self.task.is_aggregate(mode):
            return [] if older else [tuple(self.example)]
        kinds = [mode.places[column].type for column in mode.inputs]
        old = [older.get(kind, []) for kind in kinds]
        new = [newest.get(kind, []) for kind in kinds]
        both = [old_values + new_values for old_values, new_values in zip(old, new, strict=True)]
        if math.prod(map(len, both)) > _CALLS_PER_LITERAL * self.task.settings.literals:
            raise self._too_large(mode)
        if not kinds:
            return [()]
        inputs: list[tuple[int, ...]] = []
        for first_new in range(len(kinds)):
            inputs += itertools.product(*old[:first_new], new[first_new], *both[first_new + 1 :])
        return inputs

    def _add_literals(self, mode_number: int, shape_number: int, inputs: list[tuple[int, ...]]) -> None:
        """Call a mode on each tuple of inputs, and add a literal for each distinct answer."""
        if not inputs:
            return
        mode, bottom = self.task.body_modes[mode_number], self.bottom
        answers = self._answers(mode, self._calls(mode, inputs))
        if answers.trouble:
            raise InputError(answers.trouble)
        rows = answers.rows if self.task.is_threshold(mode) else _evenly_spaced(answers.rows, self.breadth)
        if len(bottom.literals) + len(rows) > self.task.settings.literals:
            raise self._too_large(mode)
        if answers.open:  # an unbound value cannot be a constant
            rows = rows[(rows[:, mode.positions(CONSTANT)] != self.open_value).all(axis=1)]
        columns = [self._operands(place, values) for place, values in zip(mode.places, rows.T.tolist(), strict=True)]
        operand_rows = zip(*columns, strict=True) if columns else [()] * len(rows)
        for operands in dict.fromkeys(operand_rows):
            literal = self.literal_numbers.setdefault((shape_number, operands), len(bottom.literals))
            if literal == len(bottom.literals):
                bottom.literals.append((mode.shape, operands))
            bottom.uses.append((literal, mode_number))

    def _calls(self, mode: Mode, inputs: list[tuple[int, ...]]) -> Ids:
        """A call for each tuple of inputs. Each free argument is a negative number of its own."""
        calls = np.empty((len(inputs), len(mode.places)), np.int32)
        calls[:] = [
            self.task.symbols.number(place.type) if place.role == FIXED else -1 - column
            for column, place in enumerate(mode.places)
        ]
        calls[:, mode.inputs] = inputs
        return calls

    def _answers(self, mode: Mode, calls: Ids) -> Answers:
        if self.task.is_threshold(mode):
            return Answers(len(calls), rows=self._thresholds(mode, _evenly_spaced(calls[:, 0], self.breadth)))
        lookup = self.task.background.lookup
        if lookup and mode.predicate == lookup.table:
            return self._visible_links(mode, calls, lookup.visibility)
        return self.engine.solve(mode.shape, calls, mode.recall)

    def _visible_links(self, mode: Mode, calls: Ids, visibility: Visibility) -> Answers:
        """The known links that the example may see. Hidden links do not count towards the mode's recall."""
        most_answers = mode.recall + _MOST_HIDDEN_LINKS if mode.recall else mode.recall
        answers = self.engine.solve(mode.shape, calls, most_answers)
        visible = ~visibility.hidden_from_each(answers.rows, np.array(self.example))
        call_numbers, rows = answers.calls[visible], answers.rows[visible]
        if not mode.recall:
            return Answers(len(calls), call_numbers, rows)
        place_in_call = np.arange(len(call_numbers)) - np.searchsorted(call_numbers, call_numbers)
        kept = place_in_call < mode.recall
        return Answers(len(calls), call_numbers[kept], rows[kept])

    def _thresholds(self, mode: Mode, inputs: Ids) -> Ids:
        """Pair each number with itself, and with those of its type's thresholds that it passes."""
        background, symbols = self.task.background, self.task.symbols
        kind = symbols.number(mode.places[0].type)
        of_this_type = np.array(self.thresholds.get(kind, ()), np.int32)
        thresholds = np.column_stack([inputs, np.tile(of_this_type, (len(inputs), 1))])
        numbers = np.broadcast_to(inputs[:, None], thresholds.shape)
        values = symbols.values()
        passes = np.greater if background.compares(mode.predicate) > 0 else np.less
        holds = passes(values[numbers], values[thresholds])
        holds[:, 0] = ~np.isnan(values[inputs])  # with itself, if it is a number at all
        return np.column_stack([numbers[holds], thresholds[holds]])

    def _operands(self, place: Place, values: list[int]) -> list[int]:
        """The operand for each value in one column of the answers. A new output gets a new variable."""
        kind = place.type
        if place.role == INPUT:
            return [self.variable_of[value, kind] for value in values]
        if place.role != OUTPUT:
            return [~value for value in values]
        operands = []
        for value in values:
            variable = self.variable_of.get((value, kind))
            if variable is None or value == self.open_value:
                variable = self.variable_of[value, kind] = self.bottom.variables
                self.bottom.variables += 1
            self._reach(variable, value, kind)
            operands.append(variable)
        return operands

    def _too_large(self, mode: Mode) -> InputError:
        example = write(_term(self.task.examples.shape, tuple(~value for value in self.example), self.task.symbols))
        return InputError(
            f"{mode.file}:{mode.line}: with {mode}, the bottom clause of {example} passes the limit of "
            f"{self.task.settings.literals:,} literals. Lower i or the recall, or raise it with --set literals=N."
        )
