"""Stacking: logistic regression on the bases' out-of-fold scores, with instance and provenance features."""

from dataclasses import replace
from itertools import islice

import numpy as np
from scipy import sparse

from gleaner.engine.bulk.first_proofs import has_evidence
from gleaner.engine.compiled import Array
from gleaner.learners import methods
from gleaner.learners.boosting.hard_examples import hard_sample
from gleaner.learners.ensembles.members import pooled
from gleaner.learners.fit import Fit
from gleaner.learners.logistic import regress
from gleaner.learners.options import StackOptions
from gleaner.logic.clauses import Clause
from gleaner.logic.terms import variables
from gleaner.metrics.calibration import Calibration
from gleaner.metrics.curves import Curve
from gleaner.models.scorers import Base, Opinions, Say, Stack
from gleaner.search.job import Runner
from gleaner.search.parts.descent import probability
from gleaner.search.parts.mining import Miner
from gleaner.search.parts.sampling import Sample
from gleaner.search.problem import Problem
from gleaner.task.coverage import unpack
from gleaner.task.folds import INNER_FOLDS, LEAST_POSITIVES_TO_SPARE, inner_folds

_WITNESSES = 100  # per base
_ANSWERS_PER_POSITIVE = 2
_PROPERTIES = 8
# How firmly weights are held to what we expect: an equal say for each system, and none for the other features.
_SAY, _PROVENANCE, _PROPERTY, _INTERACTION = 10.0, 5.0, 20.0, 100.0


def learn(problem: Problem, options: StackOptions, runner: Runner) -> Fit:
    folds = folds_of(problem)
    folds = folds if (options.budget or np.inf) >= (len(folds) + 1) * len(options.base) else []
    fits = (len(folds) + 1) * len(options.base)
    clauses, bases, notes = fit_bases(problem, options, runner, fits)
    unseen = out_of_fold(problem, options, runner, folds, fits)
    if unseen is None:
        notes.append("the stack has no out-of-fold scores, so it gives every system an equal say.")
    return replace(combine(problem, options.auxiliary, runner, clauses, bases, unseen), notes=notes)


def folds_of(problem: Problem) -> list[Array]:
    count = 2 if problem.totals[0] >= LEAST_POSITIVES_TO_SPARE else INNER_FOLDS
    return inner_folds(problem.task.examples, problem.searched, count, problem.random_state)


def fit_bases(
    problem: Problem, options: StackOptions, runner: Runner, fits: int
) -> tuple[list[Clause], list[Base], list[str]]:
    found: dict[str, Fit] = {}
    for method in dict.fromkeys(options.base[: options.budget]):
        if not (found and runner.partial):
            found[method] = methods.learn(method, problem, options.of_base(method, fits), runner)
    clauses, members = pooled(found.items())
    matches, bases = runner.cover(problem, clauses), []
    for member in members:
        scores = np.sort(member.scores(matches, len(problem.labels))[problem.searched])
        found_of = {n: matches.sets[n].count_in(problem.positives) for n in member.clauses}
        # A witness should be precise, and yet answer for many.
        worth = {n: p**1.5 / (p + matches.sets[n].count_in(problem.negatives) + 5) for n, p in found_of.items() if p}
        ranked = (
            n for n in sorted(worth, key=worth.__getitem__, reverse=True) if has_evidence(problem.engine, clauses[n])
        )
        least = float(scores[-min(_ANSWERS_PER_POSITIVE * problem.totals[0], len(scores))]) - 1e-9
        bases.append(Base(member.method, member.scorer, member.clauses, least, list(islice(ranked, _WITNESSES))))
    return clauses, bases, [note for fit in found.values() for note in fit.notes]


def out_of_fold(
    problem: Problem, options: StackOptions, runner: Runner, folds: list[Array], fits: int
) -> Opinions | None:
    """What each system says of the searched examples, from models that did not see them."""
    unseen = None
    for fold in folds:
        if runner.partial:
            return None
        inner = problem.narrowed(problem.searched & ~fold, problem.tuning, problem.random_state)
        clauses, bases, _ = fit_bases(inner, options, runner, fits)
        if runner.partial:
            return None
        opinions = Opinions.of(bases, runner.cover(Problem(inner.engine, fold, fold, 0), clauses), len(fold))
        unseen = Opinions(*np.where(fold, opinions, unseen or 0))
    return unseen


def combine(
    problem: Problem, auxiliary: str, runner: Runner, clauses: list[Clause], bases: list[Base], unseen: Opinions | None
) -> Fit:
    held_out = unseen is not None
    opinions = unseen or Opinions.of(bases, runner.cover(problem, clauses), len(problem.labels))
    says = [_calibrated(problem, scores) for scores in opinions.scores]
    log_odds = np.array([say.log_odds(scores) for say, scores in zip(says, opinions.scores, strict=True)])
    sample = hard_sample(problem, problem.searched, probability(log_odds.mean(axis=0)))
    said, systems = log_odds[:, sample.examples], len(says)
    properties = (
        _properties(problem, sample, said.mean(axis=0)) if held_out and auxiliary in ("all", "instance") else []
    )
    held = np.array([unpack(bits, len(problem.labels))[sample.examples] for bits in runner.cover(problem, properties)])
    held = held.reshape(len(properties), len(sample.examples))
    cited = auxiliary in ("all", "provenance")
    blocks = [
        (np.ones((1, len(sample.examples))), 1e-6),
        (said, _SAY),
        (opinions.overlaps[:, sample.examples] * cited, _PROVENANCE),
        (opinions.document_shares[:, sample.examples] * cited, _PROVENANCE),
        (held, _PROPERTY),
        *((held * own, _INTERACTION) for own in said),
    ]
    strengths = np.concatenate([np.full(len(rows), strength) for rows, strength in blocks])
    weights = np.zeros(len(strengths))
    weights[1 : systems + 1] = 1 / systems
    if held_out:
        features = sparse.csr_array(np.concatenate([rows for rows, _ in blocks]))
        weights = regress(features, sample.labels, sample.weights, strengths, weights, weights).round(6)
    [constant], own, overlaps, shares, plain, *by_property = (
        some.tolist() for some in np.split(weights, np.cumsum([len(rows) for rows, _ in blocks])[:-1])
    )
    says = [
        Say(say.calibration, say.silent, *rest)
        for say, *rest in zip(says, own, overlaps, shares, by_property, strict=True)
    ]
    clauses = list(dict.fromkeys([*clauses, *properties]))
    stack = Stack(
        bases,
        [system.name for system in problem.task.outside],
        says,
        list(map(clauses.index, properties)),
        plain,
        constant,
    )
    return Fit(clauses, stack, log_odds=True)


def _calibrated(problem: Problem, scores: Array) -> Say:
    examples = problem.task.examples
    weights = problem.searched * (1.0 if examples.weights is None else examples.weights)
    silent = np.isnan(scores)
    found, wrong = (weights.sum(where=silent & side) + 0.5 for side in (examples.labels, ~examples.labels))
    if (weights * ~silent)[examples.labels].any():
        calibration = Calibration.of(Curve.of(examples.labels, np.nan_to_num(scores), weights * ~silent))
    else:
        calibration = Calibration([0.0], [0.5 / (weights.sum(where=~silent) + 1)])
    # A system that is never silent here has no opinion where it is.
    found, wrong = (found, wrong) if weights[silent].any() else np.add(problem.totals, 0.5)
    return Say(calibration, float(np.log(found / wrong)), 0, 0, 0, [])


def _properties(problem: Problem, sample: Sample, log_odds: Array) -> list[Clause]:
    """The literals about one argument that best tell apart the examples on which the systems err."""
    examples, believed = problem.task.examples, probability(log_odds)
    errors, curvatures = (sample.labels - believed) * sample.weights, believed * (1 - believed) * sample.weights
    parts = Miner(problem.engine, examples.rows[sample.examples], errors, curvatures).best()
    unary = (
        Clause(examples.shape, literals)
        for literals, at_least in parts
        if at_least == 1 and len(variables(literals[0])) == 1
    )
    return list(islice((clause for clause in unary if problem.allows(clause)), _PROPERTIES))
