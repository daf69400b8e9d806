"""Bottom clauses: everything that the modes can say about one example."""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.logic.clauses import Clause
from gleaner.logic.modes import CONSTANT, FIXED, INPUT, OUTPUT, Mode
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Compound, fill, write
from gleaner.task.background import OPEN, THRESHOLDS, Answers, Lookup, no_rows
from gleaner.task.task import Task

_CALLS_PER_LITERAL = 50

Operands = tuple[int, ...]  # per leaf: a variable, or ~ a constant


@dataclass
class Bottom:
    """Variable k, below the head's arity, is the head's leaf k."""

    symbols: Symbols
    head: Compound
    given: list[int]  # the head's inputs
    variables: int
    lookup: Lookup | None
    literals: list[tuple[Compound, Operands]] = field(default_factory=list)
    uses: list[tuple[int, int]] = field(default_factory=list)  # a literal, and a body mode that gives it

    def literal(self, number: int) -> Compound:
        term = _term(*self.literals[number], self.symbols)
        return self.lookup.literal(term, self.head) if self.lookup and term.predicate == self.lookup.table else term

    def clause(self, body: list[int] | range) -> Clause:
        return Clause(self.head, tuple(map(self.literal, body))).renumbered()


def _term(shape: Compound, operands: Operands, symbols: Symbols) -> Compound:
    return fill(shape, [operand if operand >= 0 else symbols.texts[~operand] for operand in operands])


def saturate(engine: Engine, example: Ids) -> Bottom:
    return _Saturation(engine.task, engine, example.tolist()).run()


class _Saturation:
    def __init__(self, task: Task, engine: Engine, example: list[int]) -> None:
        self.task, self.engine, self.example = task, engine, example
        self.name = write(_term(task.examples.shape, tuple(~value for value in example), task.symbols))
        self.variable_of: dict[tuple[int, str], int] = {}
        self.reached: set[int] = set()
        self.fresh: dict[str, list[int]] = {}  # per type, the values that the last layer reached
        self.numbers: dict[tuple[int, Operands], int] = {}
        self.open = task.symbols.number(OPEN) if task.background.rules else -1
        mode = next((mode for mode in task.head_modes if self._fits(mode, example)), task.head_modes[0])
        head = []
        for column, (place, value) in enumerate(zip(mode.places, example, strict=True)):
            constant = place.role in (CONSTANT, FIXED)
            head.append(~value if constant else self.variable_of.setdefault((value, place.type), column))
            if place.role == INPUT:
                self._reach(head[-1], value, place.type)
        term = _term(mode.shape, tuple(head), task.symbols)
        self.bottom = Bottom(task.symbols, term, sorted(self.reached), len(head), task.background.lookup)

    def _fits(self, mode: Mode, example: list[int]) -> bool:
        return all(self.task.symbols.texts[example[n]] == mode.places[n].type for n in mode.positions(FIXED))

    def _reach(self, variable: int, value: int, kind: str) -> None:
        if variable not in self.reached and value != self.open:
            self.reached.add(variable)
            self.fresh.setdefault(kind, []).append(value)

    def run(self) -> Bottom:
        older: dict[str, list[int]] = {}
        shapes: dict[Compound, int] = {}
        deepest = self.task.settings.i
        for depth in range(deepest + 1):
            newest, self.fresh = self.fresh, {}
            for number, mode in enumerate(self.task.body_modes):
                fed = any(mode.places[place].type in newest for place in mode.inputs) if mode.inputs else depth == 0
                if fed and (depth < deepest or self.task.is_threshold(mode)):
                    self._apply(number, shapes.setdefault(mode.shape, number), self._inputs(mode, older, newest))
            older = {kind: older.get(kind, []) + newest.get(kind, []) for kind in older | newest}
            if not self.fresh:
                break
        return self.bottom

    def _inputs(self, mode: Mode, older: dict[str, list[int]], newest: dict[str, list[int]]) -> list[tuple[int, ...]]:
        """The tuples of inputs that have at least one of the newest values."""
        kinds = [mode.places[position].type for position in mode.inputs]
        old, new = [older.get(kind, []) for kind in kinds], [newest.get(kind, []) for kind in kinds]
        both = [a + b for a, b in zip(old, new, strict=True)]
        if math.prod(map(len, both)) > _CALLS_PER_LITERAL * self.task.settings.literals:
            raise self._too_large(mode)
        choices = ([*old[:first], new[first], *both[first + 1 :]] for first in range(len(kinds)))
        return [inputs for choice in choices for inputs in itertools.product(*choice)] if kinds else [()]

    def _apply(self, number: int, shape: int, inputs: list[tuple[int, ...]]) -> None:
        if not inputs:
            return
        mode, bottom = self.task.body_modes[number], self.bottom
        calls = np.empty((len(inputs), len(mode.places)), np.int32)
        calls[:] = [
            self.task.symbols.number(place.type) if place.role == FIXED else -1 - column
            for column, place in enumerate(mode.places)
        ]
        calls[:, mode.inputs] = inputs
        answers = self._answers(mode, calls)
        if answers.trouble:
            raise InputError(answers.trouble)
        if len(bottom.literals) + len(answers.rows) > self.task.settings.literals:
            raise self._too_large(mode)
        rows = answers.rows
        if answers.open:
            rows = rows[(rows[:, mode.positions(CONSTANT)] != self.open).all(axis=1)]
        columns = [self._operands(*pair) for pair in zip(mode.places, rows.T.tolist(), strict=True)]
        for operands in dict.fromkeys(zip(*columns, strict=True) if columns else [()] * len(rows)):
            literal = self.numbers.setdefault((shape, operands), len(bottom.literals))
            if literal == len(bottom.literals):
                bottom.literals.append((mode.shape, operands))
            bottom.uses.append((literal, number))

    def _answers(self, mode: Mode, calls: Ids) -> Answers:
        lookup = self.task.background.lookup
        if self.task.is_threshold(mode):
            return Answers(len(calls), rows=self._thresholds(mode, calls[:, 0]))
        if not lookup or mode.predicate != lookup.table:
            return self.engine.solve(mode.shape, calls, mode.recall)
        answers = self.engine.solve(mode.shape, calls, mode.recall and mode.recall + 2)
        hidden = [self.example, self.example[::-1]][: 1 + lookup.symmetric]
        shown = ~(answers.rows[:, None] == hidden).all(axis=2).any(axis=1)
        owners = answers.calls[shown]
        recalled = np.arange(len(owners)) - np.searchsorted(owners, owners) < (mode.recall or len(owners))
        return Answers(len(calls), owners[recalled], answers.rows[shown][recalled])

    def _thresholds(self, mode: Mode, inputs: Ids) -> Ids:
        """Each number with itself, and with those of its type's thresholds that it meets."""
        background, kind = self.task.background, self.task.symbols.number(mode.places[0].type)
        table, values = background.facts.get(THRESHOLDS, no_rows(THRESHOLDS)), self.task.symbols.values()
        offered = table[table[:, 0] == kind, 1]
        seconds = np.column_stack([inputs, np.tile(offered, (len(inputs), 1))])
        firsts = np.broadcast_to(inputs[:, None], seconds.shape)
        met = (np.greater if background.compares(mode.predicate) > 0 else np.less)(values[firsts], values[seconds])
        met[:, 0] = ~np.isnan(values[inputs])
        return np.column_stack([firsts[met], seconds[met]])

    def _operands(self, place: tuple[str, str], values: list[int]) -> list[int]:
        role, kind = place
        if role == INPUT:
            return [self.variable_of[value, kind] for value in values]
        if role != OUTPUT:
            return [~value for value in values]
        operands = []
        for value in values:
            variable = self.variable_of.get((value, kind))
            if variable is None or value == self.open:
                variable = self.variable_of[value, kind] = self.bottom.variables
                self.bottom.variables += 1
            self._reach(variable, value, kind)
            operands.append(variable)
        return operands

    def _too_large(self, mode: Mode) -> InputError:
        return InputError(
            f"{mode.file}:{mode.line}: with {mode}, the bottom clause of {self.name} passes the limit of "
            f"{self.task.settings.literals:,} literals. Lower i or the recall, or raise it with --set literals=N."
        )
