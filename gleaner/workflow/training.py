"""From a task's training examples to a model with operating points, for any method."""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gleaner.aggregates.offering import define, offering
from gleaner.aggregates.selection import choose_aggregates
from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.learners import methods
from gleaner.learners.fit import Fit, scores_on
from gleaner.learners.options import Options
from gleaner.logic.clauses import literals_in
from gleaner.logic.terms import write
from gleaner.models.finishing import finished
from gleaner.models.model import Estimate, FittedFacts, LearnedClause, Model
from gleaner.models.scorers import Program, Scores
from gleaner.search.job import Cost
from gleaner.search.problem import Problem
from gleaner.support import cache
from gleaner.support.stopping import StoppedError
from gleaner.support.wording import counted
from gleaner.task.background import THRESHOLDS
from gleaner.task.examples import Examples
from gleaner.task.folds import LEAST_POSITIVES_TO_TUNE, plan_tuning
from gleaner.task.rows import Mask
from gleaner.task.task import Task
from gleaner.workflow.execution import Execution, Run
from gleaner.workflow.operating_points import estimate, thresholds


@dataclass
class Training:
    """A model, and what it cost."""

    model: Model
    cost: Cost  # of the jobs that ran
    resumed: Cost  # of the jobs that were taken from the checkpoint
    search_seconds: float
    notes: list[str]  # warnings for the user


class _Fitted(NamedTuple):
    problem: Problem
    fit: Fit
    scores: Scores  # of all the task's examples


def train(
    engine: Engine,
    training: Mask,
    method: str,
    options: Options,
    execution: Execution,
    deadline: float = math.inf,
    cross_tune: bool = True,
) -> Training:
    """Learn a model from the `training` examples, and measure its operating points on examples that it did not search.

    Those are tuning examples that are set aside. A task that is too small to spare any is fitted again for each of some
    inner folds, unless `cross_tune` is false. As a last resort, the points are measured on the examples searched.
    """
    started = time.monotonic()
    task, examples = engine.task, engine.task.examples
    supplied_tuning = np.zeros_like(training) if examples.tuning is None else training & examples.tuning
    training = training & ~supplied_tuning
    positives = int(np.count_nonzero(training & examples.labels))
    if not positives:
        raise InputError(f"{task.file}: there are no positives to learn from outside the test fold.")
    options = options.settled(positives)
    tuning, inner_folds = _plan_held_out(examples, training, supplied_tuning, options, cross_tune)

    fits = 1 + len(inner_folds)
    planned = min(
        fits * (len(task.classes) or 1) * options.planned_clauses(task.settings, positives), options.budget or math.inf
    )
    run = Run(execution, cache.digest(method, options), planned, deadline)
    options_per_fit = replace(options, budget=options.budget // fits) if options.budget else options

    def fit_without(held_out: Mask) -> _Fitted:
        searched = training & ~held_out
        aggregates = choose_aggregates(task, searched, np.random.default_rng(options.random_state))
        problem = Problem.fitted(offering(engine, define(aggregates, task)), searched, held_out, options.random_state)
        fit = methods.learn(method, problem, options_per_fit, run)
        if isinstance(fit.scorer, Program):
            problem = problem.with_program(fit.clauses)
        return _Fitted(problem, fit, scores_on(problem, fit, run))

    main = fit_without(tuning)
    if run.partial and run.cost.scored + run.resumed.scored == 0:
        raise StoppedError
    out_of_fold = main.scores.copy()
    if task.history.date and not options.budget:
        main = _with_latest_examples(main, method, run)
    levels = thresholds(main.scores[main.problem.searched], main.problem.totals[0])
    for fold in inner_folds:
        if not run.partial:
            out_of_fold[fold] = fit_without(fold).scores[fold]

    if inner_folds and not run.partial:
        measured = estimate(examples.select(training), out_of_fold[training], levels, held_out=True)
    elif tuning.any():
        measured = estimate(examples.select(tuning), out_of_fold[tuning], levels, held_out=True)
    else:
        measured = estimate(examples.select(training), main.scores[training], levels, held_out=False)
    model = _assemble_model(task, method, options, main, measured, run)
    notes = [*main.fit.notes, *_note_on_discarded(run.cost, task)]
    return Training(model, run.cost, run.resumed, run.last_search_ended - started, notes)


def _with_latest_examples(first: _Fitted, method: str, run: Run) -> _Fitted:
    """Learn again with the tuning examples, which are the most like those to come."""
    searched, tuning = first.problem.searched, first.problem.tuning
    if run.partial or not tuning.any() or not first.fit.again:
        return first
    problem = first.problem.narrowed(searched | tuning, np.zeros_like(tuning), first.problem.random_state)
    fit = methods.learn(method, problem, first.fit.again, run)
    return first if run.partial else _Fitted(problem, fit, scores_on(problem, fit, run))


def _plan_held_out(
    examples: Examples, training: Mask, supplied_tuning: Mask, options: Options, cross_tune: bool
) -> tuple[Mask, list[Mask]]:
    """The tuning examples and the inner folds. At most one of the two has any examples."""
    tuning, inner_folds = plan_tuning(examples, training, options.tune, options.random_state)
    if options.tune is None and np.count_nonzero(supplied_tuning & examples.labels) >= LEAST_POSITIVES_TO_TUNE:
        return supplied_tuning, []
    budget_has_a_clause_per_fit = options.budget is None or options.budget > len(inner_folds)
    if cross_tune and budget_has_a_clause_per_fit:
        return tuning, inner_folds
    return tuning, []


def _assemble_model(task: Task, method: str, options: Options, main: _Fitted, measured: Estimate, run: Run) -> Model:
    problem, fit = main.problem, main.fit
    matches = run.cover(problem, fit.clauses)
    positives, negatives = problem.totals
    literals = {literal for clause in fit.clauses for literal in clause.body}
    called = {literal.predicate for literal in literals_in(literals)}
    model = Model(
        target=task.examples.shape,
        method=method,
        options=asdict(options),
        partial=run.partial,
        clauses_scored=run.cost.scored + run.resumed.scored,
        positives=positives,
        negatives=negatives,
        estimate=measured,
        scorer=fit.scorer,
        clauses=[
            LearnedClause(*clause, covered.count_in(problem.positives), covered.count_in(problem.negatives))
            for clause, covered in zip(fit.clauses, matches.sets, strict=True)
        ],
        facts=[
            FittedFacts(predicate, list(zip(*task.symbols.columns(rows), strict=True)))
            for predicate, rows in problem.engine.facts.items()
            if predicate != THRESHOLDS  # they only offer constants to the search
        ],
        helpers=task.background.helpers(" ".join(map(write, literals))),
        aggregates=[definition for definition in problem.task.aggregates if definition.predicate in called],
        date=task.history.date,
        lookup=task.background.lookup,
        preparation=task.preparation,
    )
    return finished(model, problem.engine.task, matches, problem.searched, problem.tuning)


def _note_on_discarded(cost: Cost, task: Task) -> list[str]:
    if not cost.discarded:
        return []
    discarded = counted(cost.discarded, "candidate clause was", "candidate clauses were")
    return [
        f"{discarded} discarded, since a proof took more than {task.settings.steps:,} steps. "
        "--set steps=N raises the cap."
    ]


def cost_of(trainings: Sequence[Training]) -> dict[str, Any]:
    """The total cost of some models, ready for JSON."""
    return {
        "clauses_scored": sum(training.cost.scored for training in trainings),
        "clauses_resumed": sum(training.resumed.scored for training in trainings),
        "clauses_discarded": sum(training.cost.discarded for training in trainings),
        "search_seconds": sum(training.search_seconds for training in trainings),
        "partial": any(training.model.partial for training in trainings),
    }
