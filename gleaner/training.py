"""From a task's training examples to a model with operating points, for any method."""

import importlib
import math
import time
from dataclasses import asdict, dataclass, replace

import numpy as np

from gleaner import cache
from gleaner.coverage import count
from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.execution import Execution, Run
from gleaner.folds import LEAST_POSITIVES_TO_TUNE, plan_tuning
from gleaner.learners.fit import Fit
from gleaner.learners.options import Options
from gleaner.logic.terms import write
from gleaner.metrics.curves import Curve
from gleaner.models.finishing import finished
from gleaner.models.model import Estimate, FittedFacts, LearnedClause, Model, Point
from gleaner.models.scorers import Scores
from gleaner.program import THRESHOLDS
from gleaner.search.job import Cost
from gleaner.search.problem import Problem
from gleaner.stopping import StoppedError
from gleaner.task import Examples, Mask

_FEW_SCORES = 128
_RANK_STEP = 1.1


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
    tuning, inner = plan_tuning(examples, training, options.tune, options.random_state)
    if options.tune is None and np.count_nonzero(supplied & examples.labels) >= LEAST_POSITIVES_TO_TUNE:
        tuning, inner = supplied, []
    inner = inner if cross_tune and (options.budget or math.inf) > len(inner) else []
    fits, planned = 1 + len(inner), options.planned_clauses(engine.task.settings, positives)
    run = Run(execution, cache.digest(method, options), min(planned * fits, options.budget or math.inf), deadline)
    each = replace(options, budget=options.budget // fits) if options.budget else options
    learn = importlib.import_module(f"gleaner.learners.{method.replace('-', '_')}").learn

    def fit_without(held_out: Mask) -> tuple[Problem, Fit, Scores]:
        problem = Problem.fitted(engine, training & ~held_out, held_out, options.random_state)
        fit = learn(problem, each, run)
        return problem, fit, fit.scorer.scores(run.cover(problem, fit.clauses), len(examples))

    problem, fit, scores = fit_without(tuning)
    if run.partial and not run.cost.scored + run.resumed.scored:
        raise StoppedError
    thresholds, unseen = _thresholds(scores[problem.searched], problem.totals[0]), scores.copy()
    for held_out in inner:
        if not run.partial:
            unseen[held_out] = fit_without(held_out)[2][held_out]
    if inner and not run.partial:
        tuning, scores = training, unseen
    judged = tuning if tuning.any() else training
    model = Model(
        target=examples.shape,
        method=method,
        options=asdict(options),
        partial=run.partial,
        clauses_scored=run.cost.scored + run.resumed.scored,
        positives=problem.totals[0],
        negatives=problem.totals[1],
        estimate=_estimate(examples.select(judged), scores[judged], thresholds, bool(tuning.any())),
        scorer=fit.scorer,
        clauses=[
            LearnedClause(*clause, count(bits & problem.positives), count(bits & problem.negatives))
            for clause, bits in zip(fit.clauses, run.cover(problem, fit.clauses), strict=True)
        ],
        facts=[
            FittedFacts(predicate, list(zip(*engine.task.symbols.columns(rows), strict=True)))
            for predicate, rows in problem.engine.facts.items()
            if predicate != THRESHOLDS
        ],
        helpers=engine.task.background.helpers(" ".join({goal for c in fit.clauses for goal in map(write, c.body)})),
        lookup=engine.task.background.lookup,
        preparation=engine.task.preparation,
    )
    model = finished(model, problem.engine.task, run.cover(problem, fit.clauses), problem.searched, problem.tuning)
    notes = fit.notes
    if run.cost.discarded:
        notes.append(
            f"{run.cost.discarded:,} candidate clauses were discarded, since a proof took more than "
            f"{engine.task.settings.steps:,} steps. --set steps=N raises the cap."
        )
    return Training(model, run.cost, run.resumed, run.last_search_ended - started, notes)


def _thresholds(scores: Scores, positives: int) -> Scores:
    """Every score of the examples searched if they are few, or else those that call about a tenth more each."""
    if len(distinct := np.unique(scores)) <= _FEW_SCORES:
        return distinct
    first = max(positives / 100, 1)
    ranks = first * _RANK_STEP ** np.arange(math.log(len(scores) / first, _RANK_STEP))
    return np.sort(scores)[-ranks.astype(np.int64)]


def _estimate(examples: Examples, scores: Scores, thresholds: Scores, held_out: bool) -> Estimate:
    """Count what each threshold calls positive. One more point calls every example so."""
    curve = Curve.of(examples.labels, scores, examples.weights)
    positives, negatives = round(curve.positives), round(curve.negatives)
    levels = np.unique([*thresholds, min(curve.thresholds[-1], 0)])[::-1]
    reached = np.searchsorted(-curve.thresholds, -levels, side="right") - 1
    points = [
        Point(threshold, tp, fp, positives - tp, negatives - fp)
        for threshold, row in zip(levels.tolist(), reached.tolist(), strict=True)
        if row >= 0 and (tp := round(curve.tp[row])) + (fp := round(curve.fp[row]))
    ]
    return Estimate(held_out, positives, negatives, curve.aurpc, points)
