"""Why an example has its score."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from gleaner.engine.engine import Engine
from gleaner.errors import Diagnostic, InputError
from gleaner.explaining.answers import UnansweredError
from gleaner.explaining.derivations import derivation
from gleaner.explaining.proofs import ExampleProver, GoalProver, bind, is_negation
from gleaner.explaining.quoting import Quoter
from gleaner.explaining.results import Explanation, Failure, Match, NearMiss, with_new_evidence
from gleaner.explaining.tracing import Evidence
from gleaner.explaining.words import Wording
from gleaner.logic.clauses import Clause, literals_in
from gleaner.logic.naming import Namer
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import AT_LEAST, EQUAL, NOT, conjuncts, fill, write
from gleaner.models.families import most_influential
from gleaner.models.influence import influences
from gleaner.models.model import Model, Point
from gleaner.prepare.sentences import sentence_of
from gleaner.prolog.session import Session
from gleaner.task.coverage import Matches, Packed, pack
from gleaner.task.examples import Examples
from gleaner.task.outside import Outputs
from gleaner.task.rows import rows_in
from gleaner.task.task import Task
from gleaner.workflow.scoring import check_target, engine_for

_NEAR_MISSES = 3  # that an explanation lists: few enough to read at a glance
_NEAR_MISSES_EXAMINED = 30  # many of the nearest clauses fail in the same way, and only one of those is listed
_RAISING_CLAUSES = 200  # only the most influential can be near misses, since each must be tried on the example


def part_with(task: Task, session: Session, example: str) -> Task:
    """Of a supplied split, the training part if only that lists the example, and otherwise the test part."""
    test_part = task.for_testing()
    if test_part is task:
        return task
    rows = session.parse_example(example, task.examples.shape)[None]
    if rows_in(rows, task.examples.rows).any() and not rows_in(rows, test_part.examples.rows).any():
        return task
    return test_part


class _Distance(NamedTuple):
    """How far a clause is from covering an example. Smaller is nearer."""

    proves_nothing: bool
    unproved_goals: int


class Explainer:
    """Explains any number of examples with one model and the facts of one task."""

    def __init__(self, model: Model, engine: Engine) -> None:
        check_target(model, engine.task)
        self.model = model
        self.engine = engine_for(model, engine)
        self.task = self.engine.task
        self.session = cast(Session, self.engine.solver)
        self._goal_prover = GoalProver(self.engine, self.session)
        self._namer = Namer(model.legend.signatures)
        self._wording = Wording(model)
        self._weights = model.scorer.clause_weights()
        influence = influences(model)
        self._importance = np.abs(self._weights or influence).tolist()
        self._raising_clauses = most_influential(influence.clip(0), _RAISING_CLAUSES)

    def explain(self, example: str, point: Point | None = None) -> Explanation:
        """`example` is a ground fact of the target, which the task need not list. By default the point has best F1."""
        row = self.session.parse_example(example, self.model.target)
        if self.model.aggregates and not rows_in(row[None], self.task.examples.rows)[0]:
            alone = self.engine.with_examples(Examples.unlabelled(self.model.target, row[None]))
            found = Explainer(self.model, alone).explain(example, point)
            found.label = None  # the task does not list it
            return found
        prover = self._prover(row)
        matched = [number for number in sorted(self.model.scorer.used()) if prover.holds(self._clause(number))]
        scores = self._scores(row, prover, matched)
        point = point or self.model.point_if_any(None, None)
        found = self._explanation(row, prover, float(scores.max()), matched, point, most_matches=None)
        if self.model.classes:
            found.classes = {self.model.classes[n]: float(scores[0, n]) for n in np.argsort(-scores[0], kind="stable")}
        return found

    def explain_scored(
        self, row: Ids, score: float, matched: Sequence[int], point: Point, most_matches: int
    ) -> Explanation:
        """For an example whose score and matches the engine has found. Only the most important matches get proofs."""
        return self._explanation(row, self._prover(row), score, matched, point, most_matches)

    def explain_match(self, row: Ids, number: int) -> Match:
        """The proof of one clause, for an example that it covers."""
        return self._match(self._prover(row), number)

    def warnings(self, example: str) -> list[Diagnostic]:
        """What would leave an example unmatched by mistake: a misspelt value, or a predicate that the task lacks."""
        row = self.session.parse_example(example, self.model.target)
        return [*self._unknown_values(row), *self._undefined_predicates()]

    def _unknown_values(self, row: Ids) -> Iterator[Diagnostic]:
        background = self.task.background
        tables = [self.task.examples.rows, *background.facts.values()]
        rule_texts = " ".join(rule.text for rules in background.rules.values() for rule in rules)
        for symbol in row:
            text = background.symbols.texts[symbol]
            if not any(symbol in table for table in tables) and text not in rule_texts:
                yield Diagnostic(self.task.file, 0, f"{text} is in no fact or example.")

    def _undefined_predicates(self) -> list[Diagnostic]:
        called = literals_in(goal for number in self._raising_clauses for goal in self._clause(number).body)
        defined = {*self.task.background.predicates, (EQUAL, 2)}
        suspects = tuple(goal for goal in called if goal.predicate not in defined)
        return self.session.undefined_in([Clause(self.model.target, suspects)], self.task.file)

    def _clause(self, number: int) -> Clause:
        return self.model.clauses[number].clause

    def _weight(self, number: int) -> float | None:
        return self._weights[number] if self._weights else None

    def _arguments(self, row: Ids) -> tuple[str, ...]:
        return tuple(self.task.symbols.texts[symbol] for symbol in row)

    def _prover(self, row: Ids) -> ExampleProver:
        return ExampleProver(self._goal_prover, self.model.target, self._arguments(row))

    def _scores(self, row: Ids, prover: ExampleProver, matched: list[int]) -> NDArray[np.float64]:
        """The scorer is asked about a set of examples that holds just this one."""
        covering = Packed(pack(np.array([True])))
        sets = [Packed(pack(np.array([False])))] * len(self.model.clauses)
        for number in matched:
            sets[number] = covering
        return self.model.scorer.scores(Matches(sets, _Witness(self, prover, row)), 1)

    def _explanation(
        self,
        row: Ids,
        prover: ExampleProver,
        score: float,
        matched: Sequence[int],
        point: Point | None,
        most_matches: int | None,
    ) -> Explanation:
        arguments = self._arguments(row)
        predicted = score >= point.threshold if point else None
        by_importance = sorted(matched, key=lambda number: -self._importance[number])
        matches = (self._match(prover, number) for number in by_importance)
        quotation = sentence_of(self.task, arguments)
        return Explanation(
            example=write(fill(self.model.target, arguments)),
            label=self._label(row),
            score=score,
            probability=float(self.model.estimate.calibration(score)) if point else None,
            point=point,
            predicted=predicted,
            passes=[passed for passed in self.model.estimate.points if score >= passed.threshold],
            matched=len(matched),
            matches=list(matches) if most_matches is None else with_new_evidence(matches, most_matches),
            nearest=[] if predicted or not point else self._near_misses(prover, set(matched)),
            quotation=quotation,
            quotes=self._quoter.quotes(row) if quotation else {},
        )

    @cached_property
    def _quoter(self) -> Quoter:
        return Quoter(self.task)

    def _label(self, row: Ids) -> bool | float | str | None:
        examples = self.task.examples
        same_first = np.flatnonzero(examples.rows[:, 0] == row[0])  # one column rules out most examples cheaply
        same = same_first[(examples.rows[same_first] == row).all(axis=1)]
        if not len(same):
            return None
        if examples.classes is not None:
            first, *others = np.unique(examples.classes[same]).tolist()
            return None if others or first < 0 else self.task.classes[first]
        if examples.values is not None:
            values = np.unique(examples.values[same])  # repeats of an example may differ
            return float(values[0]) if len(values) == 1 and not np.isnan(values[0]) else None
        return bool(examples.labels[same].any())

    def _match(self, prover: ExampleProver, number: int) -> Match:
        clause = self._clause(number)
        name = self._namer.names(clause)
        bindings = dict(prover.head_bindings(clause.head) or {})
        pieces = []
        for run in clause.runs():
            attempt = prover.attempt(clause.head, run)
            bindings |= attempt.bindings
            if is_negation(run):
                denied = conjuncts(bind(run[0], attempt.bindings).args[0])
                pieces.append(Evidence(absent=(", ".join(write(goal, name) for goal in denied),)))
            else:
                pieces.append(prover.evidence(attempt, run))
        evidence = Evidence.joined(pieces)
        return Match(
            number=number,
            clause=self._namer.text(clause),
            weight=self._weight(number),
            values={write(variable, name): value for variable, value in bindings.items()},
            facts=list(evidence.facts),
            absent=list(evidence.absent),
            words=self._wording.words(clause),
            for_class=self.model.scorer.class_of(number),
            proof=self._derivation(prover, clause),
        )

    def _derivation(self, prover: ExampleProver, clause: Clause) -> list[str]:
        if self.model.program:
            with suppress(UnansweredError):  # Prolog gave some call of a rule no answers that could be listed
                return derivation(self._goal_prover, self.model.program, prover.goal, clause)
        return []

    def _near_misses(self, prover: ExampleProver, matched: set[int]) -> list[NearMiss]:
        """The clauses with the fewest goals unproved, each of which fails in its own way."""
        by_failing_goals: dict[tuple[str, ...], NearMiss] = {}
        for number in self._nearest_first(prover, matched)[:_NEAR_MISSES_EXAMINED]:
            failures = list(self._failures(prover, number))
            clause = self._clause(number)
            miss = NearMiss(
                number, self._namer.text(clause), self._weight(number), failures, self._wording.words(clause)
            )
            by_failing_goals.setdefault(tuple(failure.goal for failure in failures), miss)
            if len(by_failing_goals) == _NEAR_MISSES:
                break
        return list(by_failing_goals.values())

    def _nearest_first(self, prover: ExampleProver, matched: set[int]) -> list[int]:
        """The clauses that would raise the score, if their bodies held."""
        distances: dict[int, _Distance] = {}
        for number in self._raising_clauses:
            clause = self._clause(number)
            if number in matched or prover.head_bindings(clause.head) is None:
                continue
            with suppress(InputError):  # past the goal that fails, a rule may meet values that it cannot take
                proved = sum(prover.attempt(clause.head, run).reached for run in clause.runs())
                distances[number] = _Distance(proved == 0, len(clause.body) - proved)
        return sorted(distances, key=distances.__getitem__)

    def _failures(self, prover: ExampleProver, number: int) -> Iterator[Failure]:
        clause = self._clause(number)
        name = self._namer.names(clause)
        for run in clause.runs():
            attempt = prover.attempt(clause.head, run)
            if not attempt.holds:
                literal = run[attempt.reached]
                facts = prover.evidence(attempt, run).facts if is_negation(run) else ()
                yield Failure(write(literal, name), write(bind(literal, attempt.bindings), name), list(facts))


class _Witness(NamedTuple):
    """Answers what a stack asks about one example, beside which clauses match it."""

    explainer: Explainer
    prover: ExampleProver
    row: Ids

    def evidence(self, clause: int, examples: NDArray[np.int64]) -> list[frozenset[object]]:
        proved = self.explainer.model.clauses[clause].clause
        literals: set[object] = set()
        for run in proved.runs():
            bindings = self.prover.attempt(proved.head, run).bindings
            literals.update(bind(goal, bindings) for goal in run if goal.name not in (NOT, AT_LEAST))
        return [frozenset(literals)]

    def outside(self) -> list[Outputs]:
        return [system.about(self.row[None]) for system in self.explainer.task.outside]
