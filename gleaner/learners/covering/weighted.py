"""One Aleph theory, whose clauses are weighted by how they do on examples that the search did not see."""

import numpy as np

from gleaner.learners.covering.aleph import learn_theories
from gleaner.learners.covering.algorithm import shortfalls
from gleaner.learners.fit import Fit
from gleaner.learners.options import WeightedOptions
from gleaner.models.scorers import Weighted, count_matches
from gleaner.search.job import Runner
from gleaner.search.problem import Problem
from gleaner.task.coverage import Matches, count, members, pack
from gleaner.task.rows import Mask

WEIGHING_SHARE = 0.25


def learn(problem: Problem, options: WeightedOptions, runner: Runner) -> Fit:
    inner = problem.holding_out(0 if options.tune == 0 else WEIGHING_SHARE)
    theories = learn_theories(inner, options, runner, 1)
    clauses = [clause for theory in theories for clause in theory.clauses]
    judged = inner.tuning if inner.tuning.any() else inner.searched
    scorer = weigh(options.weighting, runner.cover(inner, clauses), judged, problem.labels)
    return Fit(clauses, scorer, shortfalls(theories, options.search_settings(problem.task.settings)))


def weigh(weighting: str, matches: Matches, judged: Mask, labels: Mask) -> Weighted:
    positives, negatives = pack(judged & labels), pack(judged & ~labels)
    if weighting == "diversity":
        mistakes = [bits & negatives for bits in matches]
        crowd = count_matches(mistakes, len(labels))
        shares = (1 / crowd[members(bits, len(labels))] for bits in mistakes)
        return Weighted("sum", [float(share.mean()) if len(share) else 1.0 for share in shares])
    found, wrong = (np.array([count(bits & side) for bits in matches], np.float64) for side in (positives, negatives))
    precision = found / np.maximum(found + wrong, 1)
    if weighting == "ordered-fpr":
        return Weighted("max", (1 - wrong / max(count(negatives), 1)).tolist())
    if weighting in ("ordered-precision", "average"):
        return Weighted("mean" if weighting == "average" else "max", precision.tolist())
    sums = {
        "count": np.ones(len(matches)),
        "precision": precision,
        "recall": found / count(positives),
        "f1": 2 * found / (found + wrong + count(positives)),
    }
    return Weighted("sum", sums[weighting].tolist())
