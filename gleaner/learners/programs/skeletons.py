"""A clause as a skeleton and some conditions.

The *skeleton* is the literals that give variables their values, and the calls of the program itself. Each of them is
a *step*. A *condition* only tests variables that have values. The search lists skeletons one by one, and finds the
best conditions for each with sets of bits.

Most clauses could be cut into these two parts in several ways. Only one is listed: each step is the literal with the
lowest `rank` among those that could be taken at that point. Ranks prefer literals with few answers.
"""

import math
import operator
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.learners.programs.language import Head, Language, Literal, bits_of
from gleaner.learners.programs.lookups import Family
from gleaner.logic.clauses import Clause
from gleaner.task.rows import distinct_rows

Types = tuple[str | None, ...]

_NOT_A_STEP = 1 << 62  # the rank of a literal that cannot be taken, or that would give no variable a value
_CALL_COST = 1000  # above that of any table, so that a clause does all that it can before it calls the program
MOST_CALLS = 2  # in one clause, as over a binary tree

# The columns of a group. Its variables follow them.
FAMILY, IS_LISTED, FIRST_CONDITION, MEMBERS, ARITY, VARIABLES = range(6)


class Skeleton(NamedTuple):
    head: Head
    steps: tuple[Literal, ...]
    types: Types  # of its variables
    known: tuple[int, ...]  # before each step and after the last, the bits of the variables that have values
    ranks: tuple[int, ...]  # of each step when it was taken

    @classmethod
    def of(cls, head: Head) -> Skeleton:
        given = bits_of(variable for variable, kind in enumerate(head.types) if kind is not None)
        return cls(head, (), head.types, (given & ~head.outputs,), ())

    @property
    def size(self) -> int:
        return 1 + len(self.steps)

    @property
    def has_outputs(self) -> bool:
        """Whether it computes all that the head gives back."""
        return not self.head.outputs & ~self.known[-1]

    @property
    def unused(self) -> int:
        """The bits of the head's variables that some condition has yet to use."""
        return self.head.required & ~bits_of(variable for step in self.steps for variable in step.args)

    def body(self, conditions: Iterable[Literal]) -> list[Literal]:
        """The steps, and each condition as soon as its variables have values."""
        waiting = sorted(conditions)
        body: list[Literal] = []
        for position, known in enumerate(self.known):
            body += [literal for literal in waiting if not bits_of(literal.args) & ~known]
            waiting = [literal for literal in waiting if bits_of(literal.args) & ~known]
            body += self.steps[position : position + 1]
        return body


class Conditions(NamedTuple):
    """All the conditions on variables of some types. A group is those of one family on the same variables."""

    literals: list[Literal]
    groups: Array
    variables: Array  # the bits of each literal's variables


class Grammar:
    """Lists the steps that may extend a skeleton, and the conditions that may complete it."""

    def __init__(self, language: Language, families: list[Family]) -> None:
        self.language = language
        self._families = families
        # Many skeletons have variables of the same types, and so the same literals to choose from.
        self.conditions = cache(self._conditions)
        self._steps = cache(self._list_steps)
        self._ranks_of_steps = cache(lambda types, known: self._ranks((s for s, _ in self._steps(types)), known))
        self._ranks_of_conditions = cache(lambda types, known: self._ranks(self.conditions(types).literals, known))
        self._cost = cache(self._find_cost)
        self._rank = cache(self._find_rank)

    def clause(self, skeleton: Skeleton, conditions: Iterable[Literal]) -> Clause:
        return Clause(skeleton.head.term, tuple(map(self.language.term, skeleton.body(conditions)))).renumbered()

    def is_within_limits(self, body: Sequence[Literal]) -> bool:
        language = self.language
        if len(body) > language.most_literals:
            return False
        names = [language.relations[literal.relation].template.name for literal in body]
        return all(names.count(name) <= most for name, most in language.literals_per_name.items())

    def extensions(self, skeleton: Skeleton, callable_predicates: Collection[int] = ()) -> Iterator[Skeleton]:
        """The skeleton with each further step, from the lowest rank up."""
        head, steps, types, known, earlier_ranks = skeleton
        if len(steps) >= self.language.most_literals:
            return
        # A new variable has no value at any point, and a variable of the skeleton has none before its own step.
        ranks = self._ranks_of_steps(types, known[-1])
        allowed = ranks != _NOT_A_STEP
        for before, rank in zip(known, earlier_ranks, strict=False):
            allowed &= self._ranks_of_steps(types, before) >= rank
        numbers = np.flatnonzero(allowed)
        listed = self._steps(types)
        for number in numbers[np.argsort(ranks[numbers], kind="stable")].tolist():
            step, new_types = listed[number]
            relation = self.language.relations[step.relation]
            if relation.is_call and not (relation.defines in callable_predicates and self._may_call(skeleton, step)):
                continue
            if self.language.literals_per_name and not self.is_within_limits([*steps, step]):
                continue
            now_known = known[-1] | bits_of(step.args)
            rank = int(ranks[number])
            yield Skeleton(head, (*steps, step), types + new_types, (*known, now_known), (*earlier_ranks, rank))

    def allowed_conditions(self, skeleton: Skeleton) -> Array:
        """A mask over `conditions(skeleton.types)`. It leaves out those that would have been taken as a step."""
        allowed = self._ranks_of_conditions(skeleton.types, -1) == _NOT_A_STEP
        for before, rank in zip(skeleton.known, skeleton.ranks, strict=False):
            allowed &= self._ranks_of_conditions(skeleton.types, before) >= rank
        return allowed

    def _may_call(self, skeleton: Skeleton, call: Literal) -> bool:
        relations = self.language.relations
        if call in skeleton.steps or sum(relations[step.relation].is_call for step in skeleton.steps) == MOST_CALLS:
            return False
        if relations[call.relation].defines != skeleton.head.defines:
            return True
        inputs = [place for place in range(len(call.args)) if not skeleton.head.outputs >> place & 1]
        return any(call.args[place] != place for place in inputs)  # with the head's own inputs, it would never end

    # Listing literals

    def _conditions(self, types: Types) -> Conditions:
        literals: list[Literal] = []
        groups = []
        for family in self._families:
            for args in product(*(_variables_of_type(types, kind) for kind in family.types)):
                padding = [0] * (self.language.width - len(args))
                groups.append([family.key, family.is_listed, len(literals), len(family.members), len(args), *args])
                groups[-1] += padding
                literals += [Literal(member, args) for member in family.members]
        table = np.array(groups, np.int32).reshape(-1, VARIABLES + self.language.width)
        variables = [bits_of(group[VARIABLES : VARIABLES + group[ARITY]]) for group in groups]
        return Conditions(literals, table, np.repeat(np.array(variables, np.uint64), table[:, MEMBERS]))

    def _list_steps(self, types: Types) -> list[tuple[Literal, tuple[str, ...]]]:
        """Each literal that has an output, or is a call, with the types of its new variables."""
        steps = []
        for number in (*self.language.in_bodies, *self.language.calls):
            relation = self.language.relations[number]
            always_given = reduce(operator.and_, relation.directions)
            if always_given == bits_of(range(relation.arity)) and not relation.is_call:
                continue
            choices: list[list[int | None]] = [
                [*_variables_of_type(types, kind), *([] if always_given >> place & 1 else [None])]
                for place, kind in enumerate(relation.types)
            ]
            for chosen in product(*choices):
                new_types = tuple(kind for kind, old in zip(relation.types, chosen, strict=True) if old is None)
                if self._has_room(types, new_types):
                    new = iter(range(len(types), len(types) + len(new_types)))
                    steps.append(
                        (Literal(number, tuple(next(new) if old is None else old for old in chosen)), new_types)
                    )
        return steps

    def _has_room(self, types: Types, new_types: Types) -> bool:
        every = types + new_types
        if new_types and len(every) - every.count(None) > self.language.most_variables:
            return False
        limits = self.language.variables_per_type
        return all(every.count(kind) <= limits[kind] for kind in new_types if kind in limits)

    # Ranking literals

    def _ranks(self, literals: Iterable[Literal], known: int) -> Array:
        return np.array([self._rank(literal, known) for literal in literals], np.int64)

    def _find_rank(self, literal: Literal, known: int) -> int:
        """It orders literals by their cost, their relation and their given variables. A forbidden one has -1."""
        relation = self.language.relations[literal.relation]
        if any(literal.args[place] != variable for place, variable in relation.pinned.items()):
            return -1 if known < 0 else _NOT_A_STEP
        given = tuple(place for place, variable in enumerate(literal.args) if known >> variable & 1)
        cost = self._cost(literal.relation, given)
        new = [variable for variable in literal.args if not known >> variable & 1]
        if cost is None or len(set(new)) < len(new):
            return _NOT_A_STEP
        code = 0
        for variable in literal.args:
            code = 32 * code + (variable + 1 if known >> variable & 1 else 0)
        return cost << 50 | literal.relation << 30 | code % (1 << 30)

    def _find_cost(self, number: int, given: tuple[int, ...]) -> int | None:
        """It grows with the answers of a call that is given these places. None if such a call is not a step."""
        relation = self.language.relations[number]
        if not any(inputs & ~bits_of(given) == 0 for inputs in relation.directions):
            return None
        if relation.is_call:
            return _CALL_COST
        if len(given) == relation.arity:
            return None
        if relation.rows is None:
            return relation.arity - len(given)
        return round(4 * math.log2(len(relation.rows) / len(distinct_rows(relation.rows[:, list(given)]))))


def _variables_of_type(types: Types, kind: str) -> list[int]:
    return [variable for variable, own in enumerate(types) if own == kind]
