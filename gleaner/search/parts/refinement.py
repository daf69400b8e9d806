"""The literals that the modes let a part take next. One join tallies a literal with all its choices of constants."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gleaner.engine.answers import TooManyAnswersError, UnanswerableError, answer, is_table
from gleaner.engine.bindings import FREE, Bindings, operands_of
from gleaner.engine.compiled import Array
from gleaner.engine.engine import Engine
from gleaner.logic.modes import CONSTANT, FIXED, INPUT, OUTPUT, Mode
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Compound, fill, shape_of
from gleaner.search.parts.modes import HEAD, as_called, head_equalities
from gleaner.search.parts.tally import COUNTS, Tallier
from gleaner.task.rows import row_numbers
from gleaner.task.task import Task

_MOST_RULE_CONSTANTS = 24  # a rule is asked about each constant in turn, so each one costs a whole join
_ROWS_PER_JOIN = 2000  # what a join costs beside its rows, in rows
_MOST_ROWS = 2_000_000  # of calls or of answers in one join, which bounds its memory
MOST_PATTERN_ROWS = 200_000  # a pattern with more answers costs too much to refine
_COMPARED_ROWS = 200  # two columns that agree in this many spread rows are taken to be copies


class Variable(NamedTuple):
    type: str
    depth: float  # infinite for an output of the head, which may never be an input


@dataclass
class Pattern:
    """A part that may grow, with all its answers for the examples."""

    literals: tuple[Compound, ...]
    variables: tuple[Variable, ...]  # the head's come first
    bindings: Bindings
    sums: Array  # per field of the tally, over the examples that it covers


@dataclass
class Refinement:
    """A pattern with one more literal, for each choice of that literal's constants."""

    pattern: Pattern
    mode: Mode
    operands: list[int]  # a variable, ~ a fixed constant, or FREE and above for a constant that is chosen
    new_variables: tuple[Variable, ...]
    rows: int  # of answers, for all choices together
    constants: Ids  # per choice
    sums: Array  # per choice, level and field of the tally

    @property
    def length(self) -> int:
        return len(self.pattern.literals) + 1

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.pattern.variables + self.new_variables

    def literals(self, choice: int, symbols: Symbols) -> tuple[Compound, ...]:
        """The pattern's literals, followed by the new one with one choice of constants."""
        constants = iter(self.constants[choice].tolist())
        arguments: list[int | str] = []
        for operand in self.operands:
            if operand >= FREE:
                arguments.append(symbols.texts[next(constants)])
            elif operand < 0:
                arguments.append(symbols.texts[~operand])
            else:
                arguments.append(operand)
        return *self.pattern.literals, fill(self.mode.shape, arguments)


class _Join(NamedTuple):
    """The answers of a literal for a pattern's bindings."""

    binding_rows: Ids  # per answer: the row of the bindings that it extends
    values: Ids  # per answer and place of the mode
    tied: dict[int, int]  # the output places that must equal an old variable, with that variable


def head_variables(task: Task) -> tuple[Variable, ...]:
    return tuple(Variable(place.type, 0 if place.role == INPUT else np.inf) for place in task.head_modes[0].places)


def empty_pattern(engine: Engine, heads: Ids, tally: Tallier) -> Pattern:
    return Pattern((), head_variables(engine.task), Bindings.of(heads, np.arange(len(heads))), tally.total)


def grown_bindings(engine: Engine, bindings: Bindings, literal: Compound) -> Bindings:
    operands = operands_of(literal, engine.symbols)
    return bindings.extended(operands, *_answers_to_mine(engine, shape_of(literal), bindings.calls(operands), np.inf))


def _answers_to_mine(engine: Engine, shape: Compound, calls: Ids, most: float) -> tuple[Ids, Ids]:
    """Where a reference leads to too many rows, each call gets only its first few, so that the table is still used.

    That changes only which parts are proposed. What a part covers is always found from all its answers.
    """
    if not engine.task.has_modes_from_schema or len(calls) > MOST_PATTERN_ROWS:
        return answer(engine, shape, calls, most)
    try:
        return answer(engine, shape, calls, MOST_PATTERN_ROWS)
    except TooManyAnswersError:
        return answer(engine, shape, calls, most, per_call=MOST_PATTERN_ROWS // len(calls))


def measured_types(task: Task) -> set[str]:
    """The types of a schema's numbers and dates. That two measurements are exactly equal is mostly chance."""
    if not task.has_modes_from_schema:
        return set()
    return {mode.places[0].type for mode in task.body_modes if task.background.compares(mode.predicate)}


class Refiner:
    """Refines one pattern with the literals that use at least one variable of the `focus`."""

    def __init__(self, engine: Engine, tally: Tallier, pattern: Pattern, focus: range) -> None:
        self.engine = engine
        self.tally = tally
        self.pattern = pattern
        self.focus = focus
        self.work = 0  # in rows joined
        self.measured = measured_types(engine.task)

    def refinements(self) -> Iterator[Refinement]:
        task = self.engine.task
        for mode in task.body_modes:
            if mode.shape not in self.engine.relations:
                continue
            for inputs in self._input_choices(mode):
                with suppress(UnanswerableError):
                    yield from self._with_inputs(as_called(mode, task.background.lookup), inputs)
        if not self.pattern.literals:
            for mode, inputs in head_equalities(task.head_modes[0]):
                yield from self._with_inputs(mode, inputs)

    def _of_type(self, kind: str) -> list[int]:
        return [number for number, variable in enumerate(self.pattern.variables) if variable.type == kind]

    def _input_choices(self, mode: Mode) -> Iterator[tuple[int, ...]]:
        """Each way to give the mode's inputs distinct variables of the right types that are not too deep."""
        task, variables = self.engine.task, self.pattern.variables
        if task.is_aggregate(mode):
            return iter([tuple(mode.inputs)] if task.history.date and not self.pattern.literals else [])
        depth_limit = task.settings.i + 1 if task.is_threshold(mode) else task.settings.i
        candidates = [
            [number for number in self._of_type(mode.places[place].type) if variables[number].depth < depth_limit]
            for place in mode.inputs
        ]
        return (inputs for inputs in itertools.product(*candidates) if len(set(inputs)) == len(inputs))

    def _with_inputs(self, mode: Mode, inputs: Sequence[int]) -> Iterator[Refinement]:
        """The literal with new variables for all its outputs, and then with one output tied to an old variable."""
        has_focus = any(variable in self.focus for variable in inputs)
        ties = [
            (place, variable)
            for place in mode.positions(OUTPUT)
            if mode.places[place].type not in self.measured
            for variable in self._of_type(mode.places[place].type)
            if variable not in inputs and (has_focus or variable in self.focus)
        ]
        if not has_focus and not ties:
            return
        operands = self._operands(mode, inputs)
        binding_rows, values = self._answer(mode, self.pattern.bindings.calls(operands))
        if not len(binding_rows):
            return
        depth = 1 + max((self.pattern.variables[variable].depth for variable in inputs), default=0)
        untied = _Join(binding_rows, values, {})
        if has_focus and self._is_worth_tallying(mode, untied):
            yield self._tallied(mode, operands, depth, untied)
        for place, variable in ties:
            equal = np.flatnonzero(values[:, place] == self.pattern.bindings.columns[variable][binding_rows])
            join = _Join(binding_rows[equal], values[equal], {place: variable})
            if len(equal) and self._is_worth_tallying(mode, join):
                yield self._tallied(mode, operands, depth, join)

    def _operands(self, mode: Mode, inputs: Sequence[int]) -> list[int]:
        """The operands of the call, in which outputs and constants are free."""
        variable_at = dict(zip(mode.inputs, inputs, strict=True))
        variable_at |= {place: variable for variable, place in enumerate(mode.positions(HEAD))}
        symbols = self.engine.task.symbols
        return [
            ~symbols.number(place.type) if place.role == FIXED else variable_at.get(number, FREE + number)
            for number, place in enumerate(mode.places)
        ]

    def _answer(self, mode: Mode, calls: Ids) -> tuple[Ids, Ids]:
        """For each answer, the number of its call and its values."""
        self.work += _ROWS_PER_JOIN + len(calls)
        call_numbers, values = _answers_to_mine(self.engine, mode.shape, calls, _MOST_ROWS)
        self.work += len(call_numbers)
        places = mode.positions(CONSTANT)
        if not places or not len(call_numbers) or is_table(self.engine, mode.shape):
            return call_numbers, values
        # A rule may hold for more constants than it gives when they are free, as `gteq` does. So ask again with each.
        most = min(_MOST_RULE_CONSTANTS, _MOST_ROWS // len(calls) + 1)
        constants = _typical_rows(values[:, places], most, self.engine.task.symbols)
        bound_calls = np.repeat(calls, len(constants), axis=0)
        bound_calls.reshape(-1, len(constants), calls.shape[1])[:, :, places] = constants
        call_numbers, values = answer(self.engine, mode.shape, bound_calls)
        self.work += len(bound_calls) + len(call_numbers)
        return call_numbers // len(constants), values

    def _is_worth_tallying(self, mode: Mode, join: _Join) -> bool:
        outputs = _untied_outputs(mode, join)
        if any(self._copies_old_variable(mode, join, place) for place in outputs):
            return False
        is_mere_test = not outputs and not mode.positions(CONSTANT)
        rules_nothing_out = len(join.binding_rows) == len(self.pattern.bindings.owners)
        return not (self.pattern.literals and is_mere_test and rules_nothing_out)

    def _copies_old_variable(self, mode: Mode, join: _Join, place: int) -> bool:
        """Whether an output always equals an old variable, as when a literal undoes the one before."""
        step = len(join.binding_rows) // _COMPARED_ROWS + 1
        return any(
            np.array_equal(join.values[::step, place], self.pattern.bindings.columns[old][join.binding_rows[::step]])
            for old in self._of_type(mode.places[place].type)
        )

    def _tallied(self, mode: Mode, operands: list[int], depth: float, join: _Join) -> Refinement:
        pattern = self.pattern
        outputs, constant_places = _untied_outputs(mode, join), mode.positions(CONSTANT)
        variable_at = join.tied | {place: len(pattern.variables) + number for number, place in enumerate(outputs)}
        levels = 1 if constant_places else len(COUNTS)  # answers are counted only for a literal without constants
        owners = pattern.bindings.owners[join.binding_rows]
        first_rows, sums = self.tally(owners, _choice_keys(join.values, constant_places), levels)
        return Refinement(
            pattern=pattern,
            mode=mode,
            operands=[variable_at.get(place, operand) for place, operand in enumerate(operands)],
            new_variables=tuple(Variable(mode.places[place].type, depth) for place in outputs),
            rows=len(owners),
            constants=join.values[first_rows][:, constant_places],
            sums=sums,
        )


def _untied_outputs(mode: Mode, join: _Join) -> list[int]:
    return [place for place in mode.positions(OUTPUT) if place not in join.tied]


def _choice_keys(values: Ids, constant_places: Sequence[int]) -> Ids:
    """A number for each answer, which is the same for answers with the same constants."""
    if not constant_places:
        return np.zeros(len(values), np.int32)
    if len(constant_places) == 1:
        return np.ascontiguousarray(values[:, constant_places[0]])
    return np.unique(row_numbers(values[:, constant_places]), return_inverse=True)[1].astype(np.int32)


def _typical_rows(rows: Ids, most: int, symbols: Symbols) -> Ids:
    """At most so many distinct rows: quantiles if each is one number, or else the most common."""
    _, first_rows, counts = np.unique(row_numbers(rows), return_index=True, return_counts=True)
    by_appearance = np.argsort(first_rows)  # not by number, since symbols that rules make have no fixed numbers
    distinct, counts = rows[first_rows[by_appearance]], counts[by_appearance]
    if len(distinct) <= most:
        return distinct
    try:
        by_value = np.argsort([float(symbols.texts[value]) for (value,) in distinct.tolist()], kind="stable")
    except ValueError:  # a row has several values, or a value is no number
        return distinct[np.argsort(-counts, kind="stable")[:most]]
    quantiles = np.searchsorted(np.cumsum(counts[by_value]), (np.arange(most) + 0.5) * len(rows) / most)
    return distinct[by_value[np.unique(quantiles)]]
