"""Proves clauses on one example, a run at a time: the first proof of each, or how far it gets."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from gleaner.explaining.answers import Answerer, Bindings, Step, UnansweredError, Values, bind, unify
from gleaner.explaining.tracing import Evidence
from gleaner.logic.clauses import Clause, unwrapped
from gleaner.logic.redundancy import Goals
from gleaner.logic.terms import EQUAL, Compound, leaves, variables

_SHORT = 3  # a longer run remembers where it has failed


class Attempt(NamedTuple):
    """What became of a run of a body."""

    holds: bool
    reached: int  # how many of its goals can hold together, from the first on
    bindings: Bindings  # of the first proof of those
    steps: tuple[Step, ...] | None  # of the answers that were found, or None if Prolog proved the run whole


class Prover:
    def __init__(self, answerer: Answerer, shape: Compound, example: Values) -> None:
        self._answerer, self._shape, self._example = answerer, shape, example
        self._heads: dict[Compound, tuple[Bindings | None, dict[Goals, Attempt]]] = {}

    def given(self, head: Compound) -> Bindings | None:
        """The values of the head's variables, unless it does not fit the example."""
        if head not in self._heads:
            self._heads[head] = unify(list(leaves(head)), self._example, {}), {}
        return self._heads[head][0]

    def holds(self, clause: Clause) -> bool:
        return self.given(clause.head) is not None and all(self.attempt(clause.head, r).holds for r in clause.runs())

    def attempt(self, head: Compound, run: Goals) -> Attempt:
        given, known = self._heads[head]
        if not (attempt := known.get(run)):
            try:
                attempt = self._search(run, given or {})
            except UnansweredError:
                attempt = self._refer(head, run, given or {})
            known[run] = attempt
        return attempt

    def evidence(self, attempt: Attempt, run: Goals) -> Evidence:
        """The facts of a run that holds, or of what a negation that fails denies."""
        if attempt.steps is not None:
            return self._answerer.evidence(attempt.steps)
        inside = run[0].args[0] if unwrapped(run)[2] else None
        goals = [inside] if isinstance(inside, Compound) else run
        return self._answerer.tracer.evidence([bind(goal, attempt.bindings) for goal in goals])

    def _search(self, run: Goals, given: Bindings) -> Attempt:
        goals, at_least, negated = unwrapped(run)
        background = self._answerer.background
        if at_least > 1 and not all(g.predicate in background.pure or g.name == EQUAL for g in goals):
            raise UnansweredError  # a ground call of a rule is answered once, and Prolog would count each proof
        furthest = [Attempt(False, 0, given, ())]
        dead: set[object] | None = set() if len(goals) > _SHORT else None

        def proofs(place: int, bindings: Bindings, steps: tuple[Step, ...]) -> Iterator[tuple[Step, ...]]:
            if place > furthest[0].reached:
                furthest[0] = Attempt(place == len(goals), place, bindings, steps)
            if place == len(goals):
                yield steps
                return
            key = dead is not None and (place, *(bindings.get(v) for goal in goals[place:] for v in variables(goal)))
            if dead and key in dead:
                return
            proved = False
            for step, more in self._answerer.answers(goals[place], bindings):
                for proof in proofs(place + 1, more, (*steps, step)):
                    proved = True
                    yield proof
            if dead is not None and not proved:
                dead.add(key)

        found = list(islice(proofs(0, given, ()), at_least))
        if goals is run:
            return furthest[0]
        holds = (len(found) == at_least) != negated
        return Attempt(holds, holds, given, () if holds and negated else sum(found, ()))

    def _refer(self, head: Compound, run: Goals, given: Bindings) -> Attempt:
        session = self._answerer.tracer.session
        row = np.array([session.background.symbols.numbers(self._example)])
        lengths = range(len(run), 0, -1)
        reached = next((n for n in lengths if list(session.cover(Clause(head, run[:n]), self._shape, row))), 0)
        return Attempt(reached == len(run), reached, given, None)
