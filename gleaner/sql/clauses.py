"""A clause as a condition on an example. Each part that joins other tables is computed once, as a column of a step."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import count

from gleaner.logic.clauses import Clause, Goals, unwrapped
from gleaner.logic.terms import EQUAL, Compound, Leaf, Predicate, leaves, map_leaves, renumbered, variables
from gleaner.sql.dialects import all_of
from gleaner.sql.joins import Join
from gleaner.sql.layout import Lines, Step, named, refuse, select
from gleaner.sql.tables import Tables
from gleaner.sql.values import Comparer, Value
from gleaner.task.background import COMPARISONS

_EQUAL = Predicate(EQUAL, 2)
_TESTS = {_EQUAL, *COMPARISONS}
_MOST_TABLES = 60  # SQLite joins at most 64


class Clauses:
    def __init__(self, tables: Tables, comparer: Comparer, aggregates: Mapping[Predicate, Value]) -> None:
        self._tables, self._comparer, self._aggregates = tables, comparer, aggregates
        self._head = tuple(range(tables.schema.target.predicate.arity))
        self._shortcuts = {shortcut.head.predicate: shortcut for shortcut in tables.schema.shortcuts}
        self._steps: dict[tuple[str, ...], list[Step]] = {}  # by the join that their parts share
        self._part_numbers = count(1)
        self._part = cache(self._new_part)

    def condition(self, clause: Clause) -> str:
        """It is true if the clause covers the example, and otherwise false or NULL."""
        parts = _connected(self._body_for_target(clause), set(self._head))
        return all_of([self._part(renumbered(part, self._head)) for part in parts])

    def steps(self) -> Iterator[tuple[Step, Lines]]:
        for join, steps in self._steps.items():
            for step in steps:
                yield step, named(step.name, select(["e.id", *step.fields()], *join, "GROUP BY e.id"))

    def _body_for_target(self, clause: Clause) -> Goals:
        """The body, for a head whose arguments are the variables from 0. What the head demands of them comes first."""
        arguments = list(leaves(clause.head))

        def renamed(leaf: Leaf) -> Leaf:
            if isinstance(leaf, str):
                return leaf
            return arguments.index(leaf) if leaf in arguments else leaf + len(arguments)

        demands = [Compound(EQUAL, (n, renamed(leaf))) for n, leaf in enumerate(arguments) if renamed(leaf) != n]
        return (*demands, *(map_leaves(goal, renamed) for goal in clause.body))

    def _new_part(self, part: Goals) -> str:
        goals, at_least, negated = unwrapped(part)
        condition = self._has_answers(self._without_shortcuts(goals), at_least)
        return f"({condition}) IS NOT TRUE" if negated else condition

    def _without_shortcuts(self, goals: Goals) -> Goals:
        expanded: list[Compound] = []
        for goal in goals:
            if shortcut := self._shortcuts.get(goal.predicate):
                unused = 1 + max(number for other in (*goals, *expanded) for number in (*self._head, *variables(other)))
                terms: dict[Leaf, Leaf] = {n: unused + n for literal in shortcut.body for n in variables(literal)}
                terms |= dict(zip(leaves(shortcut.head), leaves(goal), strict=True))
                expanded += [map_leaves(literal, terms.__getitem__) for literal in shortcut.body]
            else:
                expanded.append(goal)
        return tuple(expanded)

    def _has_answers(self, goals: Goals, at_least: int) -> str:
        join = Join(self._tables, self._comparer).start_at_example()
        for goal in goals:
            self._add(goal, join)
        if not join.joined:  # there is at most one answer
            return all_of(join.conditions()) if at_least == 1 else "FALSE"
        if len(join.joined) > _MOST_TABLES:
            refuse(f"a clause joins more than {_MOST_TABLES} tables")
        if any(goal.predicate in self._aggregates for goal in goals):
            refuse("a clause joins a table on the value of an aggregate")
        # Parts that differ only in what they ask of the last row share one join. Other tests keep that join small.
        earlier = join.earlier_conditions()
        of_last_row = [condition for condition in join.conditions() if condition not in earlier]
        lines = [*join.lines(), *([f"WHERE {all_of(earlier)}"] if earlier else [])]
        answers = f"count(*) FILTER (WHERE {all_of(of_last_row)})" if of_last_row else "count(*)"
        return self._column(tuple(lines), f"{answers} >= {at_least}", join.joined[-1].table)

    def _column(self, join: tuple[str, ...], expression: str, table: str) -> str:
        steps = self._steps.setdefault(join, [])
        for step in steps:
            if expression in step.columns:
                return step.columns[expression]
        if not steps or steps[-1].is_full:
            steps.append(Step(self._tables.names.new(f"to_{table}")))
        return steps[-1].column(expression, f"part_{next(self._part_numbers)}", self._tables.example_columns)

    def _add(self, goal: Compound, join: Join) -> None:
        arguments = list(leaves(goal))
        if goal.predicate in self._aggregates and goal.is_flat:
            if goal.args[:-1] != self._head:
                refuse("a clause asks for an aggregate of something other than the example")
            join.unify(arguments[-1], self._aggregates[goal.predicate])
        elif goal.predicate in _TESTS and goal.is_flat:
            join.require(self._test(goal.predicate, *map(join.value, arguments)))
        else:
            join.add(goal)

    def _test(self, predicate: Predicate, *arguments: Value | str) -> str:
        one, other = arguments
        if predicate in COMPARISONS:
            return self._comparer.compare(one, ">=" if COMPARISONS[predicate] > 0 else "<=", other)
        if isinstance(one, Value):
            return self._comparer.equal(one, other)
        if isinstance(other, Value):
            return self._comparer.equal(other, one)
        return "TRUE" if one == other else "FALSE"


def _connected(goals: Goals, head: set[int]) -> list[Goals]:
    """The groups of goals that share only the head's variables, each in the order of the body."""
    groups: list[tuple[set[int], list[int]]] = []
    for place, goal in enumerate(goals):
        own, places = set(variables(goal)) - head, [place]
        for group in [group for group in groups if group[0] & own]:
            groups.remove(group)
            own, places = own | group[0], places + group[1]
        groups.append((own, sorted(places)))
    return [tuple(goals[place] for place in places) for _, places in groups]
