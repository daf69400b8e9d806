"""The meta-learner of a stack: logistic regression on the systems' calibrated scores and on auxiliary features.

A system is a base model, or an outside program whose scores were given. Provenance features say how far the systems
agree on their evidence. Instance features, also called properties, are literals about one argument of the example.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gleaner.engine.compiled import Array
from gleaner.learners.fit import Fit
from gleaner.learners.hard_examples import hard_sample
from gleaner.learners.logistic import INTERCEPT_PENALTY, regress
from gleaner.logic.clauses import Clause
from gleaner.logic.terms import variables
from gleaner.metrics.calibration import Calibration
from gleaner.metrics.curves import Curve
from gleaner.metrics.losses import LOGISTIC, probability
from gleaner.models.scorers import BaseModel, Stack, StackFeatures, SystemWeights
from gleaner.search.job import Runner
from gleaner.search.parts.mining import Miner
from gleaner.search.parts.sampling import Sample
from gleaner.search.problem import Problem
from gleaner.task.coverage import unpack

_MOST_PROPERTIES = 8  # each adds a coefficient of its own and one per system, and more would overfit
_PSEUDOCOUNT = 0.5  # added to each class, which keeps log-odds finite
# L2 penalties pull the coefficients toward the plain average: the same weight for each system, and 0 for the rest.
_SYSTEM_PENALTY = 10.0
_PROVENANCE_PENALTY = 5.0
_PROPERTY_PENALTY = 20.0
_INTERACTION_PENALTY = 100.0


class _Block(NamedTuple):
    """Features of one kind, with a row per feature and a column per sampled example."""

    rows: Array
    penalty: float
    prior_mean: float = 0


def combine(
    problem: Problem,
    auxiliary: str,
    runner: Runner,
    clauses: list[Clause],
    bases: list[BaseModel],
    held_out: StackFeatures | None,
) -> Fit:
    """Fit the stack to out-of-fold features. Without those, it is the mean of the systems' calibrated log-odds."""
    features = held_out or StackFeatures.of(bases, runner.cover(problem, clauses), len(problem.labels))
    calibrated = [_calibrated(problem, scores) for scores in features.scores]
    all_log_odds = np.array([own.log_odds(scores) for own, scores in zip(calibrated, features.scores, strict=True)])
    sample = hard_sample(problem, problem.searched, probability(all_log_odds.mean(axis=0)))
    log_odds = all_log_odds[:, sample.examples]

    properties = []
    if held_out is not None and auxiliary in ("all", "instance"):
        properties = _mine_properties(problem, sample, log_odds.mean(axis=0))
    holds = _where_they_hold(problem, runner, properties, sample)
    overlaps = features.overlaps[:, sample.examples]
    document_shares = features.document_shares[:, sample.examples]
    if auxiliary not in ("all", "provenance"):
        overlaps = np.zeros_like(overlaps)
        document_shares = np.zeros_like(document_shares)

    blocks = [
        _Block(np.ones((1, len(sample.examples))), INTERCEPT_PENALTY),
        _Block(log_odds, _SYSTEM_PENALTY, prior_mean=1 / len(log_odds)),
        _Block(overlaps, _PROVENANCE_PENALTY),
        _Block(document_shares, _PROVENANCE_PENALTY),
        _Block(holds, _PROPERTY_PENALTY),
        *(_Block(holds * own, _INTERACTION_PENALTY) for own in log_odds),
    ]
    coefficients = _prior_means(blocks) if held_out is None else _fitted(blocks, sample)
    return _as_fit(problem, clauses, bases, calibrated, properties, _per_block(coefficients, blocks))


def _as_fit(
    problem: Problem,
    clauses: list[Clause],
    bases: list[BaseModel],
    calibrated: list[SystemWeights],
    properties: list[Clause],
    coefficients: list[list[float]],
) -> Fit:
    """The stack that has these coefficients, which come in the order of the blocks in `combine`."""
    [intercept], of_log_odds, of_overlaps, of_document_shares, of_properties, *of_interactions = coefficients
    systems = [
        SystemWeights(
            own.calibration, own.silent, of_log_odds[n], of_overlaps[n], of_document_shares[n], of_interactions[n]
        )
        for n, own in enumerate(calibrated)
    ]
    all_clauses = list(dict.fromkeys([*clauses, *properties]))
    outside = [system.name for system in problem.task.outside]
    property_numbers = [all_clauses.index(clause) for clause in properties]
    return Fit(all_clauses, Stack(bases, outside, systems, property_numbers, of_properties, intercept), log_odds=True)


def _prior_means(blocks: list[_Block]) -> Array:
    return np.concatenate([np.full(len(block.rows), block.prior_mean, np.float64) for block in blocks])


def _fitted(blocks: list[_Block], sample: Sample) -> Array:
    features = sparse.csr_array(np.concatenate([block.rows for block in blocks]))
    penalties = np.concatenate([np.full(len(block.rows), block.penalty) for block in blocks])
    prior_means = _prior_means(blocks)
    return regress(features, sample.labels, sample.weights, penalties, prior_means, start=prior_means).round(6)


def _per_block(coefficients: Array, blocks: list[_Block]) -> list[list[float]]:
    ends = np.cumsum([len(block.rows) for block in blocks])
    return [own.tolist() for own in np.split(coefficients, ends[:-1])]


def _calibrated(problem: Problem, scores: Array) -> SystemWeights:
    """How one system's scores become log-odds, with weights that are still 0. A score is NaN where it gave none."""
    examples = problem.task.examples
    weights = problem.searched * (1.0 if examples.weights is None else examples.weights)
    silent = np.isnan(scores)
    scored_weights = weights * ~silent
    if scored_weights[examples.labels].any():
        calibration = Calibration.of(Curve.of(examples.labels, np.nan_to_num(scores), scored_weights))
    else:  # it scored no positive, so any score means the same low probability
        calibration = Calibration([0.0], [_PSEUDOCOUNT / (weights.sum(where=~silent) + 2 * _PSEUDOCOUNT)])
    if weights[silent].any():
        positives = weights.sum(where=silent & examples.labels)
        negatives = weights.sum(where=silent & ~examples.labels)
    else:  # it was never silent here, so its silence elsewhere says nothing, and the prior stands
        positives, negatives = problem.totals
    silent_log_odds = float(np.log((positives + _PSEUDOCOUNT) / (negatives + _PSEUDOCOUNT)))
    return SystemWeights(calibration, silent_log_odds, 0, 0, 0, [])


def _mine_properties(problem: Problem, sample: Sample, log_odds: Array) -> list[Clause]:
    """The literals about one argument that best tell apart the examples on which the systems err."""
    examples = problem.task.examples
    gradients, hessians = LOGISTIC.derivatives(sample.labels, probability(log_odds), sample.weights)
    # A miner that has not searched knows only the parts of one literal.
    parts = Miner(problem.engine, examples.rows[sample.examples], gradients, hessians).best()
    unary = (part for part in parts if part.at_least == 1 and len(variables(part.literals[0])) == 1)
    clauses = (Clause(examples.shape, part.literals) for part in unary)
    return list(islice(filter(problem.allows, clauses), _MOST_PROPERTIES))


def _where_they_hold(problem: Problem, runner: Runner, properties: list[Clause], sample: Sample) -> Array:
    holds = np.zeros((len(properties), len(sample.examples)), np.bool_)
    for row, bits in enumerate(runner.cover(problem, properties)):
        holds[row] = unpack(bits, len(problem.labels))[sample.examples]
    return holds
