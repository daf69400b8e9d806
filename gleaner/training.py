"""From a task's training examples to a model with operating points, for any method."""

import importlib
import math
import time
from dataclasses import asdict, dataclass

import numpy as np

from gleaner import cache
from gleaner.coverage import count
from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.execution import Execution, Run
from gleaner.folds import choose_tuning
from gleaner.learners.fit import Fit
from gleaner.learners.options import Options
from gleaner.metrics.curves import Curve
from gleaner.models.model import Estimate, LearnedClause, Model, Point
from gleaner.models.scorers import Scores
from gleaner.search.job import Cost
from gleaner.search.problem import Problem
from gleaner.stopping import StoppedError
from gleaner.task import Mask


@dataclass
class Training:
    model: Model
    cost: Cost  # of this run, without the jobs that it resumed
    resumed: Cost
    search_seconds: float
    notes: list[str]


def train(
    engine: Engine, training: Mask, method: str, options: Options, execution: Execution, deadline: float = math.inf
) -> Training:
    started, examples = time.monotonic(), engine.task.examples
    if not (training & examples.labels).any():
        raise InputError(f"{engine.task.file}: there are no positives to learn from outside the test fold.")
    tuning = choose_tuning(examples, training, options.tune, options.random_state)
    problem = Problem(engine, training & ~tuning, tuning, options.random_state)
    run = Run(execution, cache.digest(method, options), deadline)
    fit: Fit = importlib.import_module(f"gleaner.learners.{method.replace('-', '_')}").learn(problem, options, run)
    if run.partial and not fit.clauses:
        raise StoppedError
    matches = run.cover(problem, fit.clauses)
    model = Model(
        target=examples.shape,
        method=method,
        options=asdict(options),
        partial=run.partial,
        clauses_scored=run.cost.scored + run.resumed.scored,
        positives=problem.totals[0],
        negatives=problem.totals[1],
        estimate=_estimate(problem, fit.scorer.scores(matches, len(examples))),
        scorer=fit.scorer,
        clauses=[
            LearnedClause(*clause, count(bits & problem.positives), count(bits & problem.negatives))
            for clause, bits in zip(fit.clauses, matches, strict=True)
        ],
    )
    notes = fit.notes
    if run.cost.discarded:
        notes.append(
            f"{run.cost.discarded:,} candidate clauses were discarded, since a proof took more than "
            f"{engine.task.settings.steps:,} steps. --set steps=N raises the cap."
        )
    return Training(model, run.cost, run.resumed, run.last_search_ended - started, notes)


def _estimate(problem: Problem, scores: Scores) -> Estimate:
    """The thresholds come from the examples searched, and their counts from the tuning examples if there are any."""
    held_out = bool(problem.tuning.any())
    judged = problem.tuning if held_out else problem.searched
    curve = Curve.of(problem.labels[judged], scores[judged])
    positives, negatives = int(curve.positives), int(curve.negatives)
    thresholds = np.unique(np.append(scores[problem.searched & problem.labels], curve.thresholds[-1]))[::-1]
    reached = np.searchsorted(-curve.thresholds, -thresholds, side="right") - 1
    points = [
        Point(threshold, tp, fp, positives - tp, negatives - fp)
        for threshold, row in zip(thresholds.tolist(), reached.tolist(), strict=True)
        if row >= 0 and (tp := int(curve.tp[row])) + (fp := int(curve.fp[row]))
    ]
    return Estimate(held_out, positives, negatives, curve.aurpc, points)
