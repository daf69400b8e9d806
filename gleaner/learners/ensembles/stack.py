"""Stacking: learn several base methods, and then a meta-learner that weighs their out-of-fold scores."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from gleaner.engine.bulk.first_proofs import has_evidence
from gleaner.learners.ensembles.members import pool_clauses
from gleaner.learners.ensembles.meta_learner import combine
from gleaner.learners.ensembles.options import StackOptions
from gleaner.learners.fit import Fit
from gleaner.learners.wrapping import LearnBase
from gleaner.logic.clauses import Clause
from gleaner.models.scorers import BaseModel, Member, StackFeatures
from gleaner.search.job import Runner
from gleaner.search.problem import Problem
from gleaner.task.coverage import Matches
from gleaner.task.folds import INNER_FOLDS, LEAST_POSITIVES_TO_SPARE, inner_folds
from gleaner.task.rows import Mask

# A base cites evidence only for its best-ranked examples, since each citation costs a proof.
_ANSWERS_PER_POSITIVE = 2
_MOST_WITNESSES = 100  # per base. A witness is a clause whose proof serves as that evidence
# A witness is ranked by precision times the square root of its positives, so that it is precise and yet broad.
_WITNESS_POWER = 1.5
_WITNESS_SMOOTHING = 5  # imagined negatives, so that a clause with few positives does not pass for precise
_ROUNDING_MARGIN = 1e-9  # keeps the example that sets a threshold on the right side of it


class Bases(NamedTuple):
    """One model of each base method."""

    clauses: list[Clause]  # of all the models
    models: list[BaseModel]
    notes: list[str]


def learn(problem: Problem, options: StackOptions, runner: Runner, learn_base: LearnBase) -> Fit:
    folds = folds_of(problem)
    fits = (len(folds) + 1) * len(options.base)
    if not options.budget_allows(fits):
        folds = []
        fits = len(options.base)
    bases = fit_bases(problem, options, runner, learn_base, fits)
    held_out = out_of_fold(problem, options, runner, learn_base, folds, fits)
    notes = list(bases.notes)
    if held_out is None:
        notes.append("the stack has no out-of-fold scores to learn from, so it gives every system the same weight.")
    return replace(combine(problem, options.auxiliary, runner, bases.clauses, bases.models, held_out), notes=notes)


def folds_of(problem: Problem) -> list[Mask]:
    """The inner folds. A task with many positives needs only two, which saves fits."""
    positives, _ = problem.totals
    count = 2 if positives >= LEAST_POSITIVES_TO_SPARE else INNER_FOLDS
    return inner_folds(problem.task.examples, problem.searched, count, problem.random_state)


def fit_bases(problem: Problem, options: StackOptions, runner: Runner, learn_base: LearnBase, fits: int) -> Bases:
    """Learn each base once. Its budget is that of one among `fits` fits."""
    learned: dict[str, Fit] = {}
    # Every base scores at least one clause, so a tiny budget allows fewer bases.
    for method in dict.fromkeys(options.base[: options.budget]):
        if learned and runner.partial:
            break
        learned[method] = learn_base(method, problem, options.for_one_fit(options.inner[method], fits), runner)
    clauses, members = pool_clauses(learned.items())
    matches = runner.cover(problem, clauses)
    models = []
    for member in members:
        threshold = _answer_threshold(problem, member, matches)
        witnesses = _witnesses(problem, member, clauses, matches)
        models.append(BaseModel(member.method, member.scorer, member.clauses, threshold, witnesses))
    return Bases(clauses, models, [note for fit in learned.values() for note in fit.notes])


def _answer_threshold(problem: Problem, member: Member, matches: Matches) -> float:
    """The score from which a base counts as giving an answer, and so cites evidence."""
    scores = np.sort(member.scores(matches, len(problem.labels))[problem.searched])
    positives, _ = problem.totals
    answers = min(_ANSWERS_PER_POSITIVE * positives, len(scores))
    return float(scores[-answers]) - _ROUNDING_MARGIN


def _witnesses(problem: Problem, member: Member, clauses: list[Clause], matches: Matches) -> list[int]:
    """The base's best clauses among those whose proofs have facts to cite."""
    merits = {}
    for number in member.clauses:
        positives = matches.sets[number].count_in(problem.positives)
        if positives:
            negatives = matches.sets[number].count_in(problem.negatives)
            merits[number] = positives**_WITNESS_POWER / (positives + negatives + _WITNESS_SMOOTHING)
    ranked = sorted(merits, key=lambda number: merits[number], reverse=True)
    citable = (number for number in ranked if has_evidence(problem.engine, clauses[number]))
    return list(islice(citable, _MOST_WITNESSES))


def out_of_fold(
    problem: Problem, options: StackOptions, runner: Runner, learn_base: LearnBase, folds: list[Mask], fits: int
) -> StackFeatures | None:
    """The features of the searched examples, each from bases that did not see that example.

    The result is None if there are no folds, or if the run was stopped before the last was done.
    """
    features = None
    for fold in folds:
        if runner.partial:
            return None
        training = problem.narrowed(problem.searched & ~fold, problem.tuning, problem.random_state)
        bases = fit_bases(training, options, runner, learn_base, fits)
        if runner.partial:
            return None
        matches = runner.cover(Problem(training.engine, fold, fold, 0), bases.clauses)
        of_this_fold = StackFeatures.of(bases.models, matches, len(fold))
        of_earlier_folds = 0 if features is None else features
        features = StackFeatures(*np.where(fold, of_this_fold, of_earlier_folds))
    return features
