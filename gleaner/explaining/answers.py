"""The answers of one goal, in Prolog's order: from the engine's tables where possible, and otherwise from Prolog."""

from functools import cache

from gleaner.engine.answers import answer, is_indexed
from gleaner.engine.engine import Engine
from gleaner.engine.joins import matching
from gleaner.engine.tables import Tables, build_tables
from gleaner.explaining.tracing import Tracer, as_calls
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import EQUAL, Compound, Predicate, leaves, shape_of, variables

Values = tuple[str, ...]  # the leaves of a ground goal, as Prolog text

_FEW_FACTS = 50_000  # these are scanned, because an index needs Numba, which takes longer to start than the scans take


class UnansweredError(Exception):
    """A call raised, passed a limit or left its answer open. Only Prolog can prove the goals around it."""


class Answerer:
    def __init__(self, engine: Engine, tracer: Tracer) -> None:
        self._engine = engine
        self._tracer = tracer
        self._background = engine.task.background
        self._uses_indexes = sum(map(len, self._background.facts.values())) > _FEW_FACTS
        self._indexed_facts = cache(self._index_facts)

    def answers(self, goal: Compound) -> list[Values] | None:
        """None for a rule that only joins facts, unless the engine's table for it is used.

        The caller proves such a rule from its body, which spares SWI-Prolog from loading the facts.
        An index ignores that a variable is repeated, so the caller must still unify each answer with the goal.
        """
        background, predicate = self._background, goal.predicate
        if predicate == (EQUAL, 2) and not variables(goal):
            return [tuple(map(str, leaves(goal)))] if goal.args[0] == goal.args[1] else []
        if self._is_in_engine(goal):
            _, rows = answer(self._engine, shape_of(goal), as_calls(goal, background.symbols))
        elif not goal.is_flat or predicate not in background.pure:
            rows = self._ask_prolog(goal)
        elif predicate in background.rules:
            return None
        elif self._uses_indexes:
            tables = self._indexed_facts(predicate, _bound_places(goal))
            rows = tables.solve(predicate, as_calls(goal, background.symbols), None).rows
        else:
            return self.scan(goal, slice(None))
        return self._values(rows)

    def scan(self, goal: Compound, some: slice) -> list[Values]:
        """Those of some of a predicate's facts that fit the goal."""
        if goal.predicate not in self._background.facts:
            return []
        rows = self._background.facts[goal.predicate][some]
        return self._values(rows[matching(goal, rows, self._background.symbols.number)])

    def _is_in_engine(self, goal: Compound) -> bool:
        # Prolog compares numbers here, because the example may bring one that a float does not hold exactly.
        if not self._uses_indexes or self._background.compares(goal.predicate):
            return False
        return is_indexed(self._engine, shape_of(goal), set(_bound_places(goal)))

    def _index_facts(self, predicate: Predicate, bound: tuple[int, ...]) -> Tables:
        """The engine indexes what the modes call, which leaves out the facts that only rules use."""
        return build_tables(self._background, self._engine.solver, [(predicate, bound)])

    def _ask_prolog(self, goal: Compound) -> Ids:
        # The tracer's session has the original rules too, so one worker serves both without loading anything again.
        answers = self._tracer.session.solve(shape_of(goal), as_calls(goal, self._background.symbols))
        if answers.trouble or answers.open:
            raise UnansweredError
        return answers.rows

    def _values(self, rows: Ids) -> list[Values]:
        texts = self._background.symbols.texts
        return [tuple(texts[symbol] for symbol in row) for row in rows.tolist()]


def _bound_places(goal: Compound) -> tuple[int, ...]:
    return tuple(place for place, leaf in enumerate(leaves(goal)) if isinstance(leaf, str))
