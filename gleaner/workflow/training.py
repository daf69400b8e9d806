"""From a task's training examples to a model with operating points, for any method."""

import math
import time
from dataclasses import asdict, dataclass, replace

import numpy as np

from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.learners import methods
from gleaner.learners.fit import Fit, scores_on
from gleaner.learners.options import Options
from gleaner.logic.terms import write
from gleaner.models.finishing import finished
from gleaner.models.model import FittedFacts, LearnedClause, Model
from gleaner.models.scorers import Scores
from gleaner.search.job import Cost
from gleaner.search.problem import Problem
from gleaner.support import cache
from gleaner.support.stopping import StoppedError
from gleaner.task.background import THRESHOLDS
from gleaner.task.folds import LEAST_POSITIVES_TO_TUNE, plan_tuning
from gleaner.task.rows import Mask
from gleaner.workflow.execution import Execution, Run
from gleaner.workflow.operating_points import estimate, thresholds


@dataclass
class Training:
    model: Model
    cost: Cost  # of this run, without the jobs that it resumed
    resumed: Cost
    search_seconds: float
    notes: list[str]


def train(
    engine: Engine,
    training: Mask,
    method: str,
    options: Options,
    execution: Execution,
    deadline: float = math.inf,
    cross_tune: bool = True,
) -> Training:
    """Without `cross_tune`, a task that is too small to spare tuning examples gets training figures."""
    started, examples = time.monotonic(), engine.task.examples
    supplied = training & (False if examples.tuning is None else examples.tuning)
    training = training & ~supplied
    if not (positives := int(np.count_nonzero(training & examples.labels))):
        raise InputError(f"{engine.task.file}: there are no positives to learn from outside the test fold.")
    options = options.settled(positives)
    tuning, inner = plan_tuning(examples, training, options.tune, options.random_state)
    if options.tune is None and np.count_nonzero(supplied & examples.labels) >= LEAST_POSITIVES_TO_TUNE:
        tuning, inner = supplied, []
    inner = inner if cross_tune and (options.budget or math.inf) > len(inner) else []
    fits, planned = 1 + len(inner), options.planned_clauses(engine.task.settings, positives)
    run = Run(execution, cache.digest(method, options), min(planned * fits, options.budget or math.inf), deadline)
    each = replace(options, budget=options.budget // fits) if options.budget else options

    def fit_without(held_out: Mask) -> tuple[Problem, Fit, Scores]:
        problem = Problem.fitted(engine, training & ~held_out, held_out, options.random_state)
        fit = methods.learn(method, problem, each, run)
        return problem, fit, scores_on(problem, fit, run)

    problem, fit, scores = fit_without(tuning)
    if run.partial and not run.cost.scored + run.resumed.scored:
        raise StoppedError
    levels, unseen = thresholds(scores[problem.searched], problem.totals[0]), scores.copy()
    for held_out in inner:
        if not run.partial:
            unseen[held_out] = fit_without(held_out)[2][held_out]
    if inner and not run.partial:
        tuning, scores = training, unseen
    judged = tuning if tuning.any() else training
    matches = run.cover(problem, fit.clauses)
    model = Model(
        target=examples.shape,
        method=method,
        options=asdict(options),
        partial=run.partial,
        clauses_scored=run.cost.scored + run.resumed.scored,
        positives=problem.totals[0],
        negatives=problem.totals[1],
        estimate=estimate(examples.select(judged), scores[judged], levels, bool(tuning.any())),
        scorer=fit.scorer,
        clauses=[
            LearnedClause(*clause, packed.count_in(problem.positives), packed.count_in(problem.negatives))
            for clause, packed in zip(fit.clauses, matches.sets, strict=True)
        ],
        facts=[
            FittedFacts(predicate, list(zip(*engine.task.symbols.columns(rows), strict=True)))
            for predicate, rows in problem.engine.facts.items()
            if predicate != THRESHOLDS
        ],
        helpers=engine.task.background.helpers(" ".join(map(write, {goal for c in fit.clauses for goal in c.body}))),
        lookup=engine.task.background.lookup,
        preparation=engine.task.preparation,
    )
    model = finished(model, problem.engine.task, matches, problem.searched, problem.tuning)
    notes = fit.notes
    if run.cost.discarded:
        notes.append(
            f"{run.cost.discarded:,} candidate clauses were discarded, since a proof took more than "
            f"{engine.task.settings.steps:,} steps. --set steps=N raises the cap."
        )
    return Training(model, run.cost, run.resumed, run.last_search_ended - started, notes)
