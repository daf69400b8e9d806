"""Gradient boosting of clauses, for yes or no or for a quantity. The two differ only in their loss.

It runs in stages. Each stage mines new parts that explain the errors of the model so far, and then boosts trees from
the start over all the parts that have been mined. Each split of a tree becomes one weighted clause.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from gleaner.engine.answers import needs_prolog
from gleaner.engine.bulk.columns import Map, columns
from gleaner.engine.compiled import Array
from gleaner.learners.boosting.early_stopping import EarlyStopping
from gleaner.learners.boosting.options import BoostOptions, FixedRoundsOptions
from gleaner.learners.boosting.threshold_parts import is_roundabout, threshold_parts
from gleaner.learners.fit import Fit
from gleaner.learners.hard_examples import PerPositive, hard_sample, predictions_of
from gleaner.logic.clauses import Clause
from gleaner.logic.parts import Condition, Part, clause_of
from gleaner.logic.terms import shape_of
from gleaner.metrics.periods import within_periods
from gleaner.models.scorers import Weighted
from gleaner.search.job import Job, Runner
from gleaner.search.parts.descent import Conjunction, Tree, boost_trees, conjunctions
from gleaner.search.parts.mining import Miner
from gleaner.search.parts.sampling import Sample, draw
from gleaner.search.parts.trees import PartMatrix
from gleaner.search.problem import Problem
from gleaner.support.stopping import StoppedError


class Stage(NamedTuple):
    mining_share: float  # of the rows to join and of the parts to keep
    budget_share: float  # of the clauses that the model may score
    rounds: int | None  # None leaves the number to early stopping


# These stages fit rough models, which only show where the errors are. So they use small trees and long steps.
ROUGH_STAGES = (
    Stage(mining_share=0.1, budget_share=0.1, rounds=60),
    Stage(mining_share=0.4, budget_share=0.1, rounds=150),
)
_ROUGH_LEAVES = 16
_ROUGH_LEARNING_RATE = 0.2
_STAGES = (*ROUGH_STAGES, Stage(mining_share=0.5, budget_share=0.8, rounds=None))
# In a forecast, aggregates read the dated tables, and only the small ones are left to mine.
_FORECAST_STAGES = (Stage(mining_share=0.03, budget_share=1, rounds=None),)

# The effort of mining. More of each finds rarer parts, and takes longer. More positives can support more parts.
_JOINED_ROWS = PerPositive(rate=50_000, least=3e6, most=2e8)
_PARTS_KEPT = PerPositive(rate=3, least=500, most=8000)
_PARTS_KEPT_IN_FORECAST = 300  # more mostly name single things, and crowd out the aggregates
_MINING_NEGATIVES = PerPositive(rate=2, least=1000, most=5000)


@dataclass
class Boosted:
    """The model after a stage."""

    parts: list[Part] = field(default_factory=list)  # all that were mined, whether or not a clause uses them
    clauses: list[Clause] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    rounds: int = 0

    @property
    def fit(self) -> Fit:
        return Fit(self.clauses, Weighted("sum", self.weights), log_odds=True)


@dataclass(frozen=True)
class _StageInput:
    """What a stage needs to know, beside its problem."""

    options: BoostOptions
    threads: int
    known_parts: list[Part]
    predictions: Array | None  # of each example under the model so far, if there is one
    most_clauses: int | None


def learn(problem: Problem, options: BoostOptions, runner: Runner) -> Fit:
    model = boost(problem, options, runner, _FORECAST_STAGES if problem.task.history.date else _STAGES)
    return replace(model.fit, again=FixedRoundsOptions(**vars(options) | {"rounds": max(model.rounds, 1)}))


def boost(problem: Problem, options: BoostOptions, runner: Runner, stages: Sequence[Stage]) -> Boosted:
    """The model of the last stage that finishes."""
    positives, _ = problem.totals
    planned = options.planned_clauses(problem.task.settings, positives)
    # Where clauses can read the rows themselves, aggregates would explain away the first steps to a better part.
    stage_of_aggregates = stages[0] if problem.task.history.date else stages[-1]
    model = Boosted()
    for stage in stages:
        if stage is stage_of_aggregates:
            model = replace(model, parts=[*model.parts, *threshold_parts(problem)])
        most_clauses = int(options.budget * stage.budget_share) if options.budget else None
        if most_clauses == 0:
            if stage is not stages[-1]:
                continue
            most_clauses = 1  # the smallest budget still gives a model
        predictions = predictions_of(problem, runner, model.fit) if model.clauses else None
        given = _StageInput(options, runner.threads, model.parts, predictions, most_clauses)
        results = runner.map(partial(_run_stage, given), problem, [stage], int(planned * stage.budget_share))
        if results and results[0] is not None:
            model = results[0]
    return model


def _run_stage(given: _StageInput, job: Job, stage: Stage) -> Boosted | None:
    """The stage's model, or None if the job was stopped first."""
    problem = job.problem
    try:
        parts = given.known_parts + _mine_new_parts(given, job, stage.mining_share)
        if not parts and not problem.task.examples.is_quantity:  # a quantity needs its intercept
            return Boosted()
        sample = hard_sample(problem, problem.searched, given.predictions)
        trees = _grow_trees(given, job, parts, sample, stage.rounds) if parts else []
        weights = conjunctions(trees)
        weights[()] += sample.prior  # the empty conjunction always holds, so its weight is the intercept
        kept = islice(_weighted_clauses(problem, parts, weights), given.most_clauses)
        clauses = {clause: problem.loss.weight(weight, 6, is_intercept=not clause.body) for clause, weight in kept}
        job.score(list(clauses), given.threads)
    except StoppedError:
        return None
    return Boosted(parts, list(clauses), list(clauses.values()), len(trees))


def _mine_new_parts(given: _StageInput, job: Job, share: float) -> list[Part]:
    """The parts that best explain the errors so far, among those that are new and that the task allows."""
    problem = job.problem
    known = set(given.known_parts)
    positives = min(problem.totals[0], given.options.seeds)
    miner = _miner(problem, given.predictions, positives, problem.random("mining", len(known)))
    miner.search(share * _JOINED_ROWS.amount(positives), job.thread_map(given.threads))
    head = problem.task.examples.shape
    plain = (part for part in miner.best() if not is_roundabout(part, problem.task))
    new = (part for part in plain if part not in known and problem.allows(clause_of(head, [Condition(part)])))
    kept = _PARTS_KEPT_IN_FORECAST if problem.task.history.date else int(share * _PARTS_KEPT.amount(positives))
    return list(islice(new, kept))


def _miner(problem: Problem, predictions: Array | None, positives: int, random: np.random.Generator) -> Miner:
    """A miner over a sample with about so many positives, drawn by the errors so far."""
    examples, loss = problem.task.examples, problem.loss
    predicted = loss.predictions(np.zeros(len(examples))) if predictions is None else predictions
    errors = loss.importances(examples.labels, predicted)
    negatives = _MINING_NEGATIVES.amount(positives)
    sample = draw(examples, loss, problem.searched, errors, random.random(len(examples)), positives, negatives)
    weights = sample.weights
    if predictions is None and not examples.is_quantity:
        # A probability of one half is the best constant only if both classes weigh the same.
        weights = np.where(sample.labels, weights, weights * np.exp(sample.prior))
    gradients, hessians = loss.derivatives(sample.targets, predicted[sample.examples], weights)
    return Miner(problem.engine, examples.rows[sample.examples], gradients, hessians)


def _grow_trees(given: _StageInput, job: Job, parts: list[Part], sample: Sample, rounds: int | None) -> list[Tree]:
    problem = job.problem
    prove = partial(_prove_parts, problem, parts, job.thread_map(given.threads))
    lengths = np.array([len(part.literals) for part in parts])
    matrix = PartMatrix.of(prove(sample), len(sample.examples), lengths)
    sample = sample._replace(loss=within_periods(sample.loss, problem.task.examples.times, sample.examples))
    if rounds is None:
        tuning = hard_sample(problem, problem.tuning, given.predictions)
        return EarlyStopping(job, given.options, matrix, sample).best_trees(tuning, prove)
    leaves_per_round = [min(_ROUGH_LEAVES, given.options.leaves)] * rounds
    body_length = problem.task.settings.clauselength - 1
    return list(
        boost_trees(matrix, sample, body_length, leaves_per_round, _ROUGH_LEARNING_RATE, problem.random("trees"))
    )


def _prove_parts(problem: Problem, parts: list[Part], on_threads: Map, sample: Sample) -> Array:
    """A row of bits per part, which says for which of the sampled examples the part holds."""
    return columns(problem.engine, parts, problem.task.examples.rows[sample.examples], on_threads)


class _Test(NamedTuple):
    """One test of a conjunction. A body has its tests in the order of these fields."""

    calls_prolog: bool  # tables come first, so that rules are called only where the tables' parts hold
    negated: bool
    part: int


def _weighted_clauses(
    problem: Problem, parts: list[Part], weights: dict[Conjunction, float]
) -> Iterator[tuple[Clause, float]]:
    """Each conjunction as a clause, unless the task forbids that clause. The intercept is always kept."""
    calls_prolog = [any(needs_prolog(problem.engine, shape_of(literal)) for literal in part.literals) for part in parts]

    def decode(number: int) -> _Test:
        negated = number < 0
        part = ~number if negated else number
        return _Test(calls_prolog[part], negated, part)

    for conjunction, weight in weights.items():
        conditions = [Condition(parts[test.part], test.negated) for test in sorted(map(decode, conjunction))]
        clause = clause_of(problem.task.examples.shape, conditions)
        if not conjunction or problem.allows(clause):
            yield clause, weight
