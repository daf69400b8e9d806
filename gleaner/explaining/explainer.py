"""Why an example has its score."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from gleaner.engine.engine import Engine
from gleaner.errors import Diagnostic, InputError
from gleaner.explaining.answers import Answerer, bind
from gleaner.explaining.proofs import Prover
from gleaner.explaining.quoting import Quoter
from gleaner.explaining.results import Explanation, Failure, Match, NearMiss, varied
from gleaner.logic.clauses import Clause, literals_in, unwrapped
from gleaner.logic.naming import Namer
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import AT_LEAST, EQUAL, NOT, conjuncts, fill, write
from gleaner.models.families import most_influential
from gleaner.models.influence import influences
from gleaner.models.model import Model, Point
from gleaner.models.scorers import Weighted
from gleaner.prepare.sentences import sentence_of
from gleaner.prolog.session import Session
from gleaner.task.coverage import Matches, Packed, pack
from gleaner.task.rows import rows_in
from gleaner.task.task import Outputs, Task
from gleaner.workflow.scoring import check_target, engine_for

_NEAREST, _CANDIDATES = 3, 200


def part_with(task: Task, session: Session, example: str) -> Task:
    """Of a supplied split, the training part if only that lists the example, and otherwise the test part."""
    if (tested := task.for_testing()) is task:
        return task
    row = session.parse_example(example, task.examples.shape)[None]
    return task if rows_in(row, task.examples.rows)[0] and not rows_in(row, tested.examples.rows)[0] else tested


class Explainer:
    """Explains any number of examples with one model and the facts of one task."""

    def __init__(self, model: Model, engine: Engine) -> None:
        check_target(model, engine.task)
        self.model, self.engine = model, engine_for(model, engine)
        self.task, self.session = self.engine.task, cast(Session, self.engine.solver)
        self._answerer, self._namer = Answerer(self.session), Namer(model.legend.signatures)
        self._weights = model.scorer.weights if isinstance(model.scorer, Weighted) else None
        influence = influences(model)
        self._telling = np.abs(self._weights if self._weights else influence).tolist()
        self._candidates = most_influential(influence.clip(0), _CANDIDATES)

    def explain(self, example: str, point: Point | None = None) -> Explanation:
        """`example` is a ground fact of the target, which the task need not list. By default the point has best F1."""
        row = self.session.parse_example(example, self.model.target)
        prover, clauses = self._prover(row), self.model.clauses
        matched = [number for number in sorted(self.model.scorer.used()) if prover.holds(clauses[number].clause)]
        return self._explanation(
            row, prover, self._score(row, prover, matched), matched, point or self.model.point(), None
        )

    def doubts(self, example: str) -> list[Diagnostic]:
        """What would leave an example unmatched by mistake: a misspelt value, or a predicate that the task lacks."""
        row, background = self.session.parse_example(example, self.model.target), self.task.background
        tables = [self.task.examples.rows, *background.facts.values()]
        rules = " ".join(rule.text for some in background.rules.values() for rule in some)
        absent = [background.symbols.texts[value] for value in row if not any(value in table for table in tables)]
        called = literals_in(goal for number in self._candidates for goal in self.model.clauses[number].body)
        known = {*background.predicates, (EQUAL, 2)}
        clauses = [Clause(self.model.target, tuple(goal for goal in called if goal.predicate not in known))]
        unknown = [
            Diagnostic(self.task.file, 0, f"{text} is in no fact or example.") for text in absent if text not in rules
        ]
        return unknown + self.session.undefined_in(clauses, self.task.file)

    def scored(self, row: Ids, score: float, matched: Sequence[int], point: Point, most: int) -> Explanation:
        """For an example whose score and matches the engine has found. Only the most telling get their proofs."""
        return self._explanation(row, self._prover(row), score, matched, point, most)

    def _prover(self, row: Ids) -> Prover:
        return Prover(self._answerer, self.model.target, tuple(self.task.symbols.texts[value] for value in row))

    def _score(self, row: Ids, prover: Prover, matched: list[int]) -> float:
        no, yes = (Packed(pack(np.array([holds]))) for holds in (False, True))
        sets = [no] * len(self.model.clauses)
        for number in matched:
            sets[number] = yes
        return float(self.model.scorer.scores(Matches(sets, _Witness(self, prover, row)), 1)[0])

    def _explanation(
        self, row: Ids, prover: Prover, score: float, matched: Sequence[int], point: Point, most: int | None
    ) -> Explanation:
        arguments = [self.task.symbols.texts[value] for value in row]
        ordered = sorted(matched, key=lambda number: -self._telling[number])
        matches = (self._match(prover, number) for number in ordered)
        quotation = sentence_of(self.task, arguments)
        return Explanation(
            example=write(fill(self.model.target, arguments)),
            label=self._label(row),
            score=score,
            probability=float(self.model.estimate.calibration(score)),
            point=point,
            predicted=score >= point.threshold,
            passes=[passed for passed in self.model.estimate.points if score >= passed.threshold],
            matched=len(matched),
            matches=list(matches) if most is None else varied(matches, most),
            nearest=[] if score >= point.threshold else self._nearest(prover, set(matched)),
            quotation=quotation,
            quotes=self._quoter.quotes(row) if quotation else {},
        )

    @cached_property
    def _quoter(self) -> Quoter:
        return Quoter(self.task)

    def _label(self, row: Ids) -> bool | None:
        examples = self.task.examples
        alike = np.flatnonzero(examples.rows[:, 0] == row[0])
        labels = examples.labels[alike[(examples.rows[alike] == row).all(axis=1)]]
        return bool(labels.any()) if len(labels) else None

    def _match(self, prover: Prover, number: int) -> Match:
        clause = self.model.clauses[number].clause
        name, values = self._namer.names(clause), dict(prover.given(clause.head) or {})
        facts: list[str] = []
        absent: list[str] = []
        for run in clause.runs():
            attempt = prover.attempt(clause.head, run)
            values |= attempt.bindings
            if unwrapped(run)[2]:
                absent.append(", ".join(write(g, name) for g in conjuncts(bind(run[0], attempt.bindings).args[0])))
            else:
                evidence = prover.evidence(attempt, run)
                facts += evidence.facts
                absent += evidence.absent
        named = {write(variable, name): value for variable, value in values.items()}
        text, weight = self._namer.text(clause), self._weights[number] if self._weights else None
        return Match(number, text, weight, named, list(dict.fromkeys(facts)), list(dict.fromkeys(absent)))

    def _nearest(self, prover: Prover, matched: set[int]) -> list[NearMiss]:
        """The clauses with the fewest goals unproved, each of which fails in its own way."""
        distances: dict[int, tuple[int, bool]] = {}
        for number in self._candidates:
            clause = self.model.clauses[number].clause
            if number not in matched and prover.given(clause.head) is not None:
                with suppress(InputError):  # past the goal that fails, a rule may meet what it cannot take
                    missing = sum(len(run) - prover.attempt(clause.head, run).reached for run in clause.runs())
                    distances[number] = missing, missing == len(clause.body)
        found: dict[tuple[str, ...], NearMiss] = {}
        for number in sorted(distances, key=lambda number: distances[number][::-1])[: 10 * _NEAREST]:
            if len(found) < _NEAREST:
                fails, clause = list(self._failures(prover, number)), self.model.clauses[number].clause
                miss = NearMiss(
                    number, self._namer.text(clause), self._weights[number] if self._weights else None, fails
                )
                found.setdefault(tuple(failure.goal for failure in fails), miss)
        return list(found.values())

    def _failures(self, prover: Prover, number: int) -> Iterator[Failure]:
        clause = self.model.clauses[number].clause
        name = self._namer.names(clause)
        for run in clause.runs():
            if not (attempt := prover.attempt(clause.head, run)).holds:
                literal, facts = run[attempt.reached], prover.evidence(attempt, run).facts if unwrapped(run)[2] else ()
                yield Failure(write(literal, name), write(bind(literal, attempt.bindings), name), list(facts))


class _Witness(NamedTuple):
    """What a stack asks about one example."""

    explainer: Explainer
    prover: Prover
    row: Ids

    def evidence(self, clause: int, examples: NDArray[np.int64]) -> list[frozenset[object]]:
        proved = self.explainer.model.clauses[clause].clause
        plain = ((run, goal) for run in proved.runs() for goal in run if goal.name not in (NOT, AT_LEAST))
        return [frozenset(bind(goal, self.prover.attempt(proved.head, run).bindings) for run, goal in plain)]

    def outside(self) -> list[Outputs]:
        return [system.about(self.row[None]) for system in self.explainer.task.outside]
