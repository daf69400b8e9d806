"""The first proof of a clause for one example, or how far a proof gets, and the facts that it rests on.

A clause is proved one *run* at a time: a stretch of its body that shares only the head's variables with the rest.
The engine says only whether a clause holds, so the proof is found here by backtracking over the goals' answers.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from gleaner.engine.engine import Engine
from gleaner.explaining.answers import Answerer, UnansweredError, Values
from gleaner.explaining.tracing import Evidence, Tracer
from gleaner.logic.clauses import Clause, unwrapped
from gleaner.logic.redundancy import Goals
from gleaner.logic.terms import EQUAL, Compound, Leaf, fill, leaves, map_leaves, shape_of, variables, write
from gleaner.prolog.session import Session

Bindings = dict[Leaf, str]  # the Prolog text of each variable that has a value

_SHORT_RUN = 3  # goals. Remembering dead ends costs more than it saves, unless a run is longer than this


class Step(NamedTuple):
    """One answer of one goal."""

    call: Compound  # the goal, with the values that its variables had when it was called
    values: Values
    repeats: int  # how many earlier answers of the call had the same values

    @property
    def proved(self) -> Compound:
        return fill(shape_of(self.call), self.values)


class Proof(NamedTuple):
    """A step for each of some goals, and the values that these give to the variables."""

    bindings: Bindings
    steps: tuple[Step, ...] = ()


class Attempt(NamedTuple):
    """The outcome of trying to prove a run."""

    holds: bool
    reached: int  # how many of its goals can hold together, from the first on
    bindings: Bindings  # from the first proof of those goals
    steps: tuple[Step, ...] | None  # None if Prolog had to prove the run as a whole


def bind(goal: Compound, bindings: Bindings) -> Compound:
    return map_leaves(goal, lambda leaf: bindings.get(leaf, leaf))


def unify(pattern: Sequence[Leaf], values: Sequence[Leaf], bindings: Bindings) -> Bindings | None:
    """The bindings with those that make the pattern equal the values, or None. A variable in `values` fits anything."""
    bindings = dict(bindings)
    for leaf, value in zip(pattern, values, strict=True):
        if isinstance(value, int):
            continue
        required = bindings.setdefault(leaf, value) if isinstance(leaf, int) else leaf
        if required != value:
            return None
    return bindings


def is_negation(run: Goals) -> bool:
    _, _, negated = unwrapped(run)
    return negated


class GoalProver:
    """Proves goals on a task's background. All the examples that are explained share one."""

    def __init__(self, engine: Engine, session: Session) -> None:
        self.background = engine.task.background
        self.tracer = Tracer(session)
        self._answerer = Answerer(engine, self.tracer)
        self._leaves = cache(lambda goal: tuple(leaves(goal)))
        self._shape = cache(shape_of)
        self._steps = cache(self._find_steps)
        self._evidence = cache(self._find_evidence)

    def extensions(self, proof: Proof, goal: Compound) -> Iterator[Proof]:
        """The proof with each answer of one more goal."""
        pattern = [proof.bindings.get(leaf, leaf) for leaf in self._leaves(goal)]
        for step in self._steps(self._shape(goal), _renumbered(pattern)):
            bindings = unify(pattern, step.values, proof.bindings)
            if bindings is not None:
                yield Proof(bindings, (*proof.steps, step))

    def proofs(self, goals: Goals, given: Bindings) -> Iterator[Proof]:
        return _Search(self, goals, given).proofs()

    def evidence(self, steps: Sequence[Step]) -> Evidence:
        return Evidence.joined([self._evidence(step) for step in steps])

    def _find_steps(self, shape: Compound, pattern: tuple[Leaf, ...]) -> list[Step]:
        call = fill(shape, pattern)
        answers = self._answerer.answers(call)
        if answers is None:
            answers = [values for values, _ in self._derivations(call)]
        seen: defaultdict[Values, int] = defaultdict(int)
        steps = []
        for values in answers:
            steps.append(Step(call, values, seen[values]))
            seen[values] += 1
        return steps

    def _find_evidence(self, step: Step) -> Evidence:
        predicate = step.call.predicate
        if step.call.name == EQUAL or self.background.compares(predicate):
            return Evidence()
        if not step.call.is_flat or predicate not in self.background.pure:
            return self._traced(step)
        if predicate in self.background.rules:
            _, body = next(islice(self._derivations(step.proved), step.repeats, None))
            if body:
                return self.evidence(body)
        return Evidence(facts=(write(step.proved),))

    def _traced(self, step: Step) -> Evidence:
        """Prolog repeats the call as it was made, since a rule with a cut may answer a more bound call otherwise."""
        pairs = zip(leaves(step.call), step.values, strict=True)
        outputs = {leaf: value for leaf, value in pairs if isinstance(leaf, int)}
        tests = [Compound("==", (variable, value)) for variable, value in outputs.items()]
        return self.tracer.evidence([step.call, *tests])

    def _derivations(self, call: Compound) -> Iterator[tuple[Values, tuple[Step, ...]]]:
        """For a predicate whose rules only join facts, each answer with the steps of the body that gave it.

        The predicate's facts, which have no steps, and its rules take their turns as in its source.
        """
        facts_done = 0
        for rule in self.background.rules[call.predicate]:
            assert rule.clause
            yield from self._matching_facts(call, slice(facts_done, rule.facts_before))
            facts_done = rule.facts_before
            head = list(leaves(rule.clause.head))
            given = unify(head, list(leaves(call)), {})
            if given is not None:
                for proof in self.proofs(rule.clause.body, given):
                    yield tuple(proof.bindings.get(leaf) or str(leaf) for leaf in head), proof.steps
        yield from self._matching_facts(call, slice(facts_done, None))

    def _matching_facts(self, call: Compound, some: slice) -> Iterator[tuple[Values, tuple[Step, ...]]]:
        return ((values, ()) for values in self._answerer.scan(call, some))


class _Search:
    """Backtracks over the answers of some goals, from left to right, as Prolog does."""

    def __init__(self, prover: GoalProver, goals: Goals, given: Bindings) -> None:
        self._prover = prover
        self._goals = goals
        self._start = Proof(given)
        self._dead_ends: set[tuple[object, ...]] = set()
        self.furthest = self._start  # the first proof of the most goals so far

    def proofs(self) -> Iterator[Proof]:
        return self._completions(self._start)

    def _completions(self, proof: Proof) -> Iterator[Proof]:
        done = len(proof.steps)
        if done > len(self.furthest.steps):
            self.furthest = proof
        if done == len(self._goals):
            yield proof
            return
        state = self._state(proof)
        if state in self._dead_ends:
            return
        completed = False
        for longer in self._prover.extensions(proof, self._goals[done]):
            for whole in self._completions(longer):
                completed = True
                yield whole
        if state and not completed:
            self._dead_ends.add(state)

    def _state(self, proof: Proof) -> tuple[object, ...]:
        """All that decides whether the remaining goals can be proved. It is empty if the run is too short to matter."""
        if len(self._goals) <= _SHORT_RUN:
            return ()
        done = len(proof.steps)
        return done, *(proof.bindings.get(variable) for goal in self._goals[done:] for variable in variables(goal))


class ExampleProver:
    """Proves clauses on one example. A run that several clauses share is proved once."""

    def __init__(self, prover: GoalProver, target: Compound, example: Values) -> None:
        self._prover = prover
        self._target = target
        self._example = example
        self.goal = fill(target, example)
        self._head_bindings: dict[Compound, Bindings | None] = {}
        self._attempts: dict[tuple[Compound, Goals], Attempt] = {}

    def head_bindings(self, head: Compound) -> Bindings | None:
        """The values of the head's variables, or None if the head does not fit the example."""
        if head.predicate != self._target.predicate:  # It is that of an invented predicate.
            return None
        if head not in self._head_bindings:
            self._head_bindings[head] = unify(list(leaves(head)), self._example, {})
        return self._head_bindings[head]

    def holds(self, clause: Clause) -> bool:
        if self.head_bindings(clause.head) is None:
            return False
        return all(self.attempt(clause.head, run).holds for run in clause.runs())

    def attempt(self, head: Compound, run: Goals) -> Attempt:
        attempt = self._attempts.get((head, run))
        if attempt is None:
            given = self.head_bindings(head) or {}
            try:
                attempt = self._search(run, given)
            except UnansweredError:
                attempt = self._prove_in_prolog(head, run, given)
            self._attempts[head, run] = attempt
        return attempt

    def evidence(self, attempt: Attempt, run: Goals) -> Evidence:
        """The facts of a run that holds. For a negation that fails, they are the facts that prove what it denies."""
        if attempt.steps is not None:
            return self._prover.evidence(attempt.steps)
        goals = run
        if is_negation(run) and isinstance(denied := run[0].args[0], Compound):
            goals = (denied,)
        return self._prover.tracer.evidence([bind(goal, attempt.bindings) for goal in goals])

    def _search(self, run: Goals, given: Bindings) -> Attempt:
        goals, at_least, negated = unwrapped(run)
        if at_least > 1 and not all(map(self._gives_every_proof, goals)):
            raise UnansweredError
        search = _Search(self._prover, goals, given)
        proofs = list(islice(search.proofs(), at_least))
        enough = len(proofs) == at_least
        if at_least == 1 and not negated:
            return Attempt(enough, len(search.furthest.steps), search.furthest.bindings, search.furthest.steps)
        # A negation or a count is a single goal, and it binds nothing.
        holds = enough != negated
        if negated and holds:
            return Attempt(holds, 1, given, ())
        return Attempt(holds, int(holds), given, tuple(step for proof in proofs for step in proof.steps))

    def _gives_every_proof(self, goal: Compound) -> bool:
        """A count needs an answer per proof, but a ground call of a rule that does more than join is answered once."""
        return goal.predicate in self._prover.background.pure or goal.name == EQUAL

    def _prove_in_prolog(self, head: Compound, run: Goals, given: Bindings) -> Attempt:
        session = self._prover.tracer.session
        example = np.array([session.background.symbols.numbers(self._example)])
        for length in range(len(run), 0, -1):
            if list(session.cover(Clause(head, run[:length]), self._target, example)):
                return Attempt(length == len(run), length, given, None)
        return Attempt(False, 0, given, None)


def _renumbered(pattern: list[Leaf]) -> tuple[Leaf, ...]:
    """Calls that differ only in the names of their variables share their answers."""
    return tuple([pattern.index(leaf) if isinstance(leaf, int) else leaf for leaf in pattern])
