"""The literals that the modes let a part take next. One join tallies a literal with all its constants."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gleaner.engine.bulk.answers import UnanswerableError, answer, is_table
from gleaner.engine.bulk.bindings import FREE, Bindings
from gleaner.engine.compiled import Array
from gleaner.engine.engine import Engine
from gleaner.logic.modes import CONSTANT, FIXED, INPUT, OUTPUT, Mode, Place
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import EQUAL, Compound, fill
from gleaner.search.parts.tally import COUNTS, Tallier
from gleaner.task.rows import row_numbers
from gleaner.task.task import Task

_RULE_CONSTANTS = 24  # a rule is asked about each of its constants in turn
_ROWS_PER_CALL = 2000  # what a call costs beside its rows
_MOST_ROWS = 2_000_000  # of calls or of answers, in one join
_HEAD = "head"  # the role of a place that takes the next variable of the head
_GLANCE = 200  # rows


class Variable(NamedTuple):
    type: str
    depth: float


@dataclass
class Pattern:
    """A part that may grow."""

    literals: tuple[Compound, ...]
    variables: tuple[Variable, ...]
    bindings: Bindings
    sums: Array


@dataclass
class Refinement:
    """A pattern with one more literal, for each choice of that literal's constants."""

    pattern: Pattern
    mode: Mode
    operands: list[int]  # FREE and above for the constants
    fresh: tuple[Variable, ...]
    rows: int
    constants: Ids  # per choice
    sums: Array  # per choice, count and field

    def literals(self, choice: int, symbols: Symbols) -> tuple[Compound, ...]:
        constants = iter(self.constants[choice].tolist())
        values = [
            symbols.texts[next(constants) if o >= FREE else ~o] if not 0 <= o < FREE else o for o in self.operands
        ]
        return *self.pattern.literals, fill(self.mode.shape, values)


def empty_pattern(engine: Engine, heads: Ids, tally: Tallier) -> Pattern:
    places = engine.task.head_modes[0].places
    given = tuple(Variable(place.type, 0 if place.role == INPUT else np.inf) for place in places)
    return Pattern((), given, Bindings.of(heads, np.arange(len(heads))), tally.total)


class Refiner:
    """Refines one pattern with the literals that use a variable of the focus. It counts its `work` in rows."""

    def __init__(self, engine: Engine, tally: Tallier, pattern: Pattern, focus: range) -> None:
        self.engine, self.tally, self.pattern, self.focus = engine, tally, pattern, focus
        self.work = 0

    def refinements(self) -> Iterator[Refinement]:
        task, variables = self.engine.task, self.pattern.variables
        for mode in task.body_modes:
            if mode.shape in self.engine.relations:
                deepest = task.settings.i + task.is_threshold(mode)
                kinds = (mode.places[place].type for place in mode.inputs)
                choices = [[n for n in self._of_type(kind) if variables[n].depth < deepest] for kind in kinds]
                for inputs in itertools.product(*choices):
                    if len(set(inputs)) == len(inputs):
                        with suppress(UnanswerableError):
                            yield from self._with_inputs(_as_called(task, mode), inputs)
        if not self.pattern.literals:
            for mode, inputs in _equalities(task.head_modes[0]):
                yield from self._with_inputs(mode, inputs)

    def _of_type(self, kind: str) -> list[int]:
        return [number for number, variable in enumerate(self.pattern.variables) if variable.type == kind]

    def _with_inputs(self, mode: Mode, inputs: Sequence[int]) -> Iterator[Refinement]:
        """The literal with new variables as outputs, and with one output tied to an old variable."""
        bindings, outputs = self.pattern.bindings, mode.positions(OUTPUT)
        focused = any(variable in self.focus for variable in inputs)
        ties = [
            (place, variable)
            for place in outputs
            for variable in self._of_type(mode.places[place].type)
            if variable not in inputs and (focused or variable in self.focus)
        ]
        if not focused and not ties:
            return
        number, given = self.engine.task.symbols.number, dict(zip(mode.inputs, inputs, strict=True))
        given |= {place: variable for variable, place in enumerate(mode.positions(_HEAD))}
        operands = [
            ~number(place.type) if place.role == FIXED else given.get(n, FREE + n)
            for n, place in enumerate(mode.places)
        ]
        calls, values = self._answer(mode, bindings.calls(operands))
        if not len(calls):
            return
        depth = 1 + max((self.pattern.variables[variable].depth for variable in inputs), default=0)
        if focused and not self._leads_back(mode, calls, values, {}):
            yield from self._tallied(mode, operands, depth, calls, values, {})
        for place, variable in ties:
            rows = np.flatnonzero(values[:, place] == bindings.columns[variable][calls])
            tied = calls[rows], values[rows], {place: variable}
            if len(rows) and not self._leads_back(mode, *tied):
                yield from self._tallied(mode, operands, depth, *tied)

    def _leads_back(self, mode: Mode, calls: Ids, values: Ids, tie: dict[int, int]) -> bool:
        """Whether a new variable would only copy an old one, as when a literal undoes the one before."""
        step = len(calls) // _GLANCE + 1
        return any(
            np.array_equal(values[::step, place], self.pattern.bindings.columns[variable][calls[::step]])
            for place in mode.positions(OUTPUT)
            if place not in tie
            for variable in self._of_type(mode.places[place].type)
        )

    def _answer(self, mode: Mode, calls: Ids) -> tuple[Ids, Ids]:
        self.work += _ROWS_PER_CALL + len(calls)
        owners, values = answer(self.engine, mode.shape, calls, _MOST_ROWS)
        self.work += len(owners)
        places = mode.positions(CONSTANT)
        if not places or not len(owners) or is_table(self.engine, mode.shape):
            return owners, values
        # With a bound constant a rule may say more, as `gteq` does.
        most = min(_RULE_CONSTANTS, _MOST_ROWS // len(calls) + 1)
        constants = _typical(values[:, places], most, self.engine.task.symbols)
        calls = np.repeat(calls, len(constants), axis=0)
        calls.reshape(-1, len(constants), calls.shape[1])[:, :, places] = constants
        owners, values = answer(self.engine, mode.shape, calls)
        self.work += len(calls) + len(owners)
        return owners // len(constants), values

    def _tallied(
        self, mode: Mode, operands: list[int], depth: float, calls: Ids, values: Ids, tie: dict[int, int]
    ) -> Iterator[Refinement]:
        pattern, places = self.pattern, mode.positions(CONSTANT)
        outputs = [place for place in mode.positions(OUTPUT) if place not in tie]
        if pattern.literals and not outputs and not places and len(calls) == len(pattern.bindings.owners):
            return  # it rules nothing out
        named = tie | {place: len(pattern.variables) + n for n, place in enumerate(outputs)}
        if len(places) > 1:
            keys = np.unique(row_numbers(values[:, places]), return_inverse=True)[1].astype(np.int32)
        else:
            keys = np.ascontiguousarray(values[:, places[0]]) if places else np.zeros(len(calls), np.int32)
        firsts, sums = self.tally(pattern.bindings.owners[calls], keys, 1 if places else len(COUNTS))
        fresh = tuple(Variable(mode.places[place].type, depth) for place in outputs)
        operands = [named.get(place, operand) for place, operand in enumerate(operands)]
        yield Refinement(pattern, mode, operands, fresh, len(calls), values[firsts][:, places], sums)


def _as_called(task: Task, mode: Mode) -> Mode:
    """A lookup of the target also takes the head's arguments, which it hides."""
    if not task.background.lookup or mode.predicate != task.background.lookup.table:
        return mode
    places = mode.places + (Place(_HEAD, ""),) * len(mode.places)
    return replace(mode, shape=Compound(mode.shape.name, tuple(range(len(places)))), places=places)


def _equalities(head: Mode) -> Iterator[tuple[Mode, tuple[int, ...]]]:
    """What another method's clause says in its head: that two arguments are the same, or that one is a constant."""

    def equality(second: str) -> Mode:
        return Mode(Compound(EQUAL, (0, 1)), (Place(INPUT, ""), Place(second, "")), None, head.file, head.line)

    for number, place in enumerate(head.places):
        if place.role in (CONSTANT, FIXED):
            yield equality(CONSTANT), (number,)
        else:
            yield from ((equality(INPUT), (n, number)) for n in range(number) if head.places[n].type == place.type)


def _typical(rows: Ids, most: int, symbols: Symbols) -> Ids:
    """A few of the rows: quantiles if they are numbers, or else the most common."""
    _, firsts, counts = np.unique(row_numbers(rows), return_index=True, return_counts=True)
    order = np.argsort(firsts)  # symbols that rules made have no fixed numbers
    distinct, counts = rows[firsts[order]], counts[order]
    if len(distinct) <= most:
        return distinct
    try:
        order = np.argsort([float(symbols.texts[value]) for (value,) in distinct.tolist()], kind="stable")
    except ValueError:
        return distinct[np.argsort(-counts, kind="stable")[:most]]
    ranks = np.searchsorted(np.cumsum(counts[order]), (np.arange(most) + 0.5) * len(rows) / most)
    return distinct[order[np.unique(ranks)]]
