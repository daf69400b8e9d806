"""Gradient-boosted clauses. In stages, mine parts under the errors so far, and boost trees over all that were mined."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from gleaner.engine.bulk.answers import needs_prolog
from gleaner.engine.bulk.columns import columns
from gleaner.engine.compiled import Array
from gleaner.learners.boosting.early_stopping import best_trees
from gleaner.learners.boosting.hard_examples import PerPositive, beliefs, hard_sample
from gleaner.learners.fit import Fit
from gleaner.learners.options import BoostOptions
from gleaner.logic.clauses import Clause
from gleaner.logic.parts import Condition, Part, clause_of
from gleaner.logic.terms import shape_of
from gleaner.models.scorers import Weighted
from gleaner.search.job import Job, Runner
from gleaner.search.parts.descent import Conjunction, conjunctions, descend, prior
from gleaner.search.parts.mining import Map, Miner
from gleaner.search.parts.sampling import draw
from gleaner.search.parts.trees import Matrix
from gleaner.search.problem import Problem
from gleaner.support.stopping import StoppedError


class Stage(NamedTuple):
    effort: float  # its share of the mining
    rounds: int  # 0 for as many as help


# The early stages fit rough models, which only show where the errors are.
STAGES = (Stage(0.1, 60), Stage(0.4, 150), Stage(0.5, 0))
_ROUGH_LEAVES, _ROUGH_SHRINKAGE = 16, 0.2


_JOINED_ROWS = PerPositive(50_000, 3e6, 2e8)
_PARTS = PerPositive(3, 500, 8000)
_MINING_NEGATIVES = PerPositive(2, 1000, 5000)


@dataclass
class Boosted:
    parts: list[Part] = field(default_factory=list)  # all that were mined
    clauses: list[Clause] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)

    @property
    def fit(self) -> Fit:
        return Fit(self.clauses, Weighted("sum", self.weights), log_odds=True)


def learn(problem: Problem, options: BoostOptions, runner: Runner) -> Fit:
    return boost(problem, options, runner, STAGES).fit


def boost(problem: Problem, options: BoostOptions, runner: Runner, stages: tuple[Stage, ...]) -> Boosted:
    boosted, planned = Boosted(), options.planned_clauses(problem.task.settings, problem.totals[0])
    for stage in stages:
        share = 0.8 if stage is stages[-1] else 0.1
        most = max(int(options.budget * share), stage is stages[-1]) if options.budget else None
        if most != 0:
            believed = beliefs(problem, runner, boosted.fit) if boosted.clauses else None
            work = partial(_stage, options, runner.threads, boosted.parts, believed, most)
            boosted = next(filter(None, runner.map(work, problem, [stage], int(planned * share))), boosted)
    return boosted


def _stage(
    options: BoostOptions,
    threads: int,
    parts: list[Part],
    believed: Array | None,
    most: int | None,
    job: Job,
    stage: Stage,
) -> Boosted | None:
    problem, each = job.problem, job.each(threads)
    engine, heads = problem.engine, problem.task.examples.rows
    try:
        parts = parts + _mine(problem, options, set(parts), believed, stage.effort, each)
        sample = hard_sample(problem, problem.searched, believed)
        if not parts:
            return Boosted()
        lengths = np.array([len(part.literals) for part in parts])
        matrix = Matrix.of(columns(engine, parts, heads[sample.examples], each), len(sample.examples), lengths)
        if stage.rounds:
            leaves = [min(_ROUGH_LEAVES, options.leaves)] * stage.rounds
            literals = problem.task.settings.clauselength - 1
            trees = list(descend(matrix, sample, literals, leaves, _ROUGH_SHRINKAGE, problem.random("trees")))
        else:
            tuning = hard_sample(problem, problem.tuning, believed)
            trees = best_trees(
                job, options, matrix, sample, tuning, lambda: columns(engine, parts, heads[tuning.examples], each)
            )
        weights = conjunctions(trees)
        weights[()] += prior(sample)
        clauses = {clause: round(weight, 6) for clause, weight in islice(_clauses(problem, parts, weights), most)}
        job.score(list(clauses), threads)
    except StoppedError:
        return None
    return Boosted(parts, list(clauses), list(clauses.values()))


def _mine(
    problem: Problem, options: BoostOptions, known: set[Part], believed: Array | None, effort: float, each: Map
) -> list[Part]:
    examples, positives = problem.task.examples, min(problem.totals[0], options.seeds)
    guess = np.full(len(examples), 0.5) if believed is None else believed
    luck = problem.random("mining", len(known)).random(len(examples))
    sample = draw(
        examples, problem.searched, np.abs(examples.labels - guess), luck, positives, _MINING_NEGATIVES(positives)
    )
    weights, guess = sample.weights, guess[sample.examples]
    if believed is None:  # at even odds, both sides weigh the same
        weights = np.where(sample.labels, weights, weights * np.exp(prior(sample)))
    miner = Miner(
        problem.engine, examples.rows[sample.examples], (sample.labels - guess) * weights, guess * (1 - guess) * weights
    )
    miner.search(effort * _JOINED_ROWS(positives), each)
    new = (
        part
        for part in miner.best()
        if part not in known and problem.allows(clause_of(examples.shape, [Condition(part)]))
    )
    return list(islice(new, int(effort * _PARTS(positives))))


def _clauses(problem: Problem, parts: list[Part], weights: dict[Conjunction, float]) -> Iterator[tuple[Clause, float]]:
    """Parts over tables come first, so that rules are called only where those hold; then the negated ones last."""
    ruled = [any(needs_prolog(problem.engine, shape_of(literal)) for literal in part.literals) for part in parts]
    for conjunction, weight in weights.items():
        tests = sorted((ruled[max(n, ~n)], n < 0, max(n, ~n)) for n in conjunction)
        clause = clause_of(problem.task.examples.shape, (Condition(parts[n], negated) for _, negated, n in tests))
        if not conjunction or problem.allows(clause):
            yield clause, weight
