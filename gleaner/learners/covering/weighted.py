"""One Aleph theory, whose clauses are weighted by how they do on examples that the search did not see."""

import numpy as np

from gleaner.learners.covering.aleph import learn_theories
from gleaner.learners.covering.algorithm import notes_on_failures
from gleaner.learners.covering.options import WeightedOptions
from gleaner.learners.fit import Fit
from gleaner.models.scorers import Weighted, count_matches
from gleaner.search.job import Runner
from gleaner.search.problem import Problem
from gleaner.task.coverage import Bits, Matches, count, members, pack
from gleaner.task.rows import Mask

_HELD_OUT_SHARE = 0.25  # more gives steadier weights, and leaves fewer examples to search


def learn(problem: Problem, options: WeightedOptions, runner: Runner) -> Fit:
    inner = problem.holding_out(0 if options.tune == 0 else _HELD_OUT_SHARE)
    theories = learn_theories(inner, options, runner, count=1)
    clauses = [clause for theory in theories for clause in theory.clauses]
    measured_on = inner.tuning if inner.tuning.any() else inner.searched
    scorer = weigh(options.weighting, runner.cover(inner, clauses), measured_on, problem.labels)
    return Fit(clauses, scorer, notes_on_failures(theories, options.search_settings(problem.task.settings)))


def weigh(weighting: str, matches: Matches, measured_on: Mask, labels: Mask) -> Weighted:
    """The scorer that gives each clause a statistic of its matches on some examples."""
    positives = pack(measured_on & labels)
    negatives = pack(measured_on & ~labels)
    true_positives = np.array([count(bits & positives) for bits in matches], np.float64)
    false_positives = np.array([count(bits & negatives) for bits in matches], np.float64)
    precisions = true_positives / np.maximum(true_positives + false_positives, 1)
    match weighting:
        case "count":
            return Weighted("sum", [1.0] * len(matches))
        case "ordered-precision":
            return Weighted("max", precisions.tolist())
        case "ordered-fpr":
            return Weighted("max", (1 - false_positives / max(count(negatives), 1)).tolist())
        case "average":
            return Weighted("mean", precisions.tolist())
        case "precision":
            return Weighted("sum", precisions.tolist())
        case "recall":
            return Weighted("sum", (true_positives / count(positives)).tolist())
        case "f1":
            f1_scores = 2 * true_positives / (true_positives + false_positives + count(positives))
            return Weighted("sum", f1_scores.tolist())
        case "diversity":
            return Weighted("sum", _diversities(matches, negatives, len(labels)))
    raise ValueError(f"there is no weighting {weighting}")


def _diversities(matches: Matches, negatives: Bits, size: int) -> list[float]:
    """For each clause, the mean over the negatives that it covers of 1 / (the clauses that cover that negative).

    A clause that covers no negative gets 1.
    """
    mistakes = [bits & negatives for bits in matches]
    covering_clauses = count_matches(mistakes, size)
    diversities = []
    for bits in mistakes:
        shares = 1 / covering_clauses[members(bits, size)]
        diversities.append(float(shares.mean()) if len(shares) else 1.0)
    return diversities
