"""The literals and heads that a program may have, as the task's modes, settings and bias allow them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count, product
from typing import NamedTuple

from gleaner.engine.joins import Joiner, matching
from gleaner.logic.modes import ANY_TYPE, CONSTANT, FIXED, INPUT, OUTPUT, Mode, Place
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import EQUAL, Compound, Leaf, Predicate, fill, leaves, renumbered, variables
from gleaner.search.bottom import saturate
from gleaner.search.problem import Problem
from gleaner.task.rows import distinct_rows

TARGET = 0  # the number of the target among the predicates that a program defines. The invented ones follow
BACKGROUND = -1

_NEW_VARIABLES = 5  # beside the head's, where the task sets no max_vars
# Each constant makes a relation of its own, so the search keeps those that are commonest near some of the positives.
_SEEDS_FOR_CONSTANTS = 100
_MOST_CONSTANTS = 1000


class Literal(NamedTuple):
    relation: int
    args: tuple[int, ...]  # variables


@dataclass
class Relation:
    """A predicate with types, and with any constants filled in. The variables of its template are its arguments."""

    template: Compound
    types: tuple[str, ...]
    directions: list[int]  # for each way in which it may be called, the bits of its inputs
    rows: Ids | None = None  # all its answers, if it is a table
    defines: int = BACKGROUND
    pinned: dict[int, int] = field(default_factory=dict)  # the only variable that a place takes

    @property
    def arity(self) -> int:
        return len(self.types)

    @property
    def is_call(self) -> bool:
        """Whether it calls the program itself."""
        return self.defines != BACKGROUND


class Head(NamedTuple):
    """Each leaf of a head has a variable, whose number is its place. That of a constant has no type."""

    defines: int
    term: Compound
    types: tuple[str | None, ...]
    constants: tuple[Literal, ...]  # these say that some variables equal the head's constants
    outputs: int  # the bits of the variables that the body must compute
    required: int  # the bits of the variables that must stand in the body


def bits_of(numbers: Iterable[int]) -> int:
    return sum(1 << number for number in set(numbers))


class Language:
    def __init__(self, problem: Problem) -> None:
        task = self._task = problem.task
        self._problem = problem
        self.relations: list[Relation] = []
        self.has_all_constants = True
        self.most_literals = task.settings.clauselength - 1
        self.most_variables = task.settings.max_vars or task.examples.rows.shape[1] + _NEW_VARIABLES
        self.variables_per_type = task.bias.most_variables
        self.literals_per_name = task.bias.most_literals
        self._add_background()
        self.in_bodies = list(range(len(self.relations)))  # those of the background, without the heads' constants
        self.heads = [head for mode in task.head_modes for head in self._heads_of(mode)]
        self.invented: list[Head] = []
        if task.asks_for_recursion:
            self._add_recursive_calls()
        if task.settings.enable_pi:
            self._add_invented_predicates()
        self.calls = [number for number, relation in enumerate(self.relations) if relation.is_call]
        self.width = max(task.examples.rows.shape[1], 1, *(relation.arity for relation in self.relations))

    def term(self, literal: Literal) -> Compound:
        return fill(self.relations[literal.relation].template, literal.args)

    def _types(self, places: Iterable[Place]) -> tuple[str, ...]:
        return tuple(ANY_TYPE if self._task.bias.is_untyped else place.type for place in places)

    # The background

    def _add_background(self) -> None:
        task = self._task
        modes = [mode for mode in task.body_modes if mode not in task.recursive_modes]
        modes = [mode for mode in modes if self.literals_per_name.get(mode.shape.name) != 0]
        constants = self._constants(modes)
        directions: dict[tuple[Compound, tuple[str, ...]], list[int]] = defaultdict(list)
        for mode in modes:
            places = [place for place in mode.places if place.role in (INPUT, OUTPUT)]
            inputs = bits_of(number for number, place in enumerate(places) if place.role == INPUT)
            for chosen in constants[mode]:
                [template] = renumbered([_with_constants(mode, chosen)])
                directions[template, self._types(places)].append(inputs)
        tables = {predicate: self._table(predicate) for predicate in dict.fromkeys(mode.predicate for mode in modes)}
        for (template, types), inputs_of_each in directions.items():
            rows = self._matching_rows(template, tables[template.predicate])
            if types and (rows is None or len(rows)):
                self.relations.append(Relation(template, types, inputs_of_each, rows, pinned=self._pinned(template)))

    def _constants(self, modes: list[Mode]) -> dict[Mode, list[tuple[str, ...]]]:
        """For each mode, the values of its # places in the bottom clauses of the positives."""
        found: dict[Mode, list[tuple[str, ...]]] = {mode: [] if mode.positions(CONSTANT) else [()] for mode in modes}
        if all(found.values()):
            return found
        task, (positives, _) = self._task, self._problem.totals
        seen: Counter[tuple[Mode, tuple[str, ...]]] = Counter()
        for seed in self._problem.seeds(min(positives, _SEEDS_FOR_CONSTANTS)):
            bottom = saturate(self._problem.engine, task.examples.rows[seed])
            uses = ((task.body_modes[mode], bottom.literals[literal][1]) for literal, mode in bottom.uses)
            own = (
                (mode, tuple(task.symbols.texts[~operands[place]] for place in mode.positions(CONSTANT)))
                for mode, operands in uses
                if mode in found and mode.positions(CONSTANT)
            )
            seen.update(dict.fromkeys(own, 1))
        self.has_all_constants = positives <= _SEEDS_FOR_CONSTANTS and len(seen) <= _MOST_CONSTANTS
        for (mode, constants), _ in seen.most_common(_MOST_CONSTANTS):
            found[mode].append(constants)
        return found

    def _table(self, predicate: Predicate) -> Ids | None:
        background = self._task.background
        if predicate in background.pure:
            return Joiner(background).table(predicate)
        if predicate in background.tabular:
            return self._problem.engine.solver.tabulate(predicate)
        return None

    def _matching_rows(self, template: Compound, table: Ids | None) -> Ids | None:
        if table is None or not template.is_flat:
            return None
        places = [place for place, leaf in enumerate(template.args) if isinstance(leaf, int)]
        return distinct_rows(table[matching(template, table, self._task.symbols.number)][:, places])

    def _pinned(self, template: Compound) -> dict[int, int]:
        pinned = {}
        for (predicate, place), variable in self._task.bias.pinned:
            if predicate == template.predicate and isinstance(argument := template.args[place], int):
                pinned[argument] = variable
        return pinned

    # Heads

    def _heads_of(self, mode: Mode) -> Iterator[Head]:
        """One head for each choice of constants that a positive has."""
        task = self._task
        positives = task.examples.rows[self._problem.searched & self._problem.labels]
        with_variable = bits_of(mode.positions(INPUT, OUTPUT))
        types = tuple(
            kind if with_variable >> place & 1 else None for place, kind in enumerate(self._types(mode.places))
        )
        outputs = self._outputs_of(mode) & with_variable
        required = bits_of(task.bias.used_in_body) & with_variable
        for row in distinct_rows(positives[:, list(mode.positions(CONSTANT))]):
            term = _with_constants(mode, [task.symbols.texts[value] for value in row])
            constants = [self._equals(place, leaf) for place, leaf in enumerate(leaves(term)) if isinstance(leaf, str)]
            yield Head(TARGET, term, types, tuple(constants), outputs, required)

    def _outputs_of(self, head: Mode) -> int:
        return bits_of([*head.positions(OUTPUT), *self._task.bias.head_outputs])

    def _equals(self, variable: int, constant: str) -> Literal:
        rows = self._task.symbols.numbers([constant]).reshape(1, 1)
        self.relations.append(Relation(Compound(EQUAL, (0, constant)), ("",), [0], rows))
        return Literal(len(self.relations) - 1, (variable,))

    # Calls of the program itself

    def _add_recursive_calls(self) -> None:
        """A call may leave free only what every head computes, since the clauses rely on their other arguments."""
        task = self._task
        computed = -1
        for head in task.head_modes:
            computed &= self._outputs_of(head) | bits_of(head.positions(CONSTANT, FIXED))
        declared = [(mode, bits_of(mode.positions(OUTPUT))) for mode in task.recursive_modes]
        directions = defaultdict(list)
        for mode, outputs in declared or [(task.head_modes[0], computed)]:
            inputs = bits_of(range(len(mode.places))) & ~(outputs & computed)
            directions[self._types(mode.places)].append(inputs)
        for types, inputs_of_each in directions.items():
            self.relations.append(Relation(task.examples.shape, types, inputs_of_each, defines=TARGET))

    def _add_invented_predicates(self) -> None:
        """One for each signature: a test of one value or of two, or a function from one value to another."""
        taken = {predicate.name for predicate in (*self._task.background.predicates, self._task.target)}
        name = next(name for number in count(1) if (name := f"inv{number}") not in taken)
        known = sorted({kind for number in self.in_bodies for kind in self.relations[number].types})
        signatures: list[tuple[tuple[str, ...], int]] = [((kind,), 0) for kind in known]
        signatures += [(pair, outputs) for pair in product(known, repeat=2) for outputs in (0b10, 0)]
        for types, outputs in signatures:
            term = Predicate(name, len(types)).shape
            everything = bits_of(variables(term))
            defines = len(self.invented) + 1
            self.invented.append(Head(defines, term, types, (), outputs, everything))
            self.relations.append(Relation(term, types, [everything & ~outputs], defines=defines))


def _with_constants(mode: Mode, constants: Iterable[str]) -> Compound:
    """The mode's shape with these values in its # places, and with its fixed values."""
    remaining = iter(constants)
    values: list[Leaf] = []
    for number, place in enumerate(mode.places):
        if place.role == CONSTANT:
            values.append(next(remaining))
        else:
            values.append(place.type if place.role == FIXED else number)
    return fill(mode.shape, values)
