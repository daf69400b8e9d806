"""Early stopping. Trees begin as single tests and grow with the rounds, so that one stop also chooses their size."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.learners.options import BoostOptions
from gleaner.search.job import Job
from gleaner.search.parts.descent import Tree, descend, loss, prior
from gleaner.search.parts.sampling import Sample
from gleaner.search.parts.trees import Matrix
from gleaner.support.stopping import StoppedError
from gleaner.task.folds import INNER_FOLDS, LEAST_POSITIVES_TO_TUNE, inner_folds

# Time is counted in rounds times the shrinkage.
_SINGLE_TESTS, _DOUBLING = 15, 8  # how long trees have two leaves, and how long they then take to double
_LOOK = 5  # between looks at the held-out examples
_UNTUNED = 50
_PATIENCE = 4  # looks
_ENOUGH_POSITIVES = 200  # for the tuning examples to decide alone


def best_trees(
    job: Job, options: BoostOptions, matrix: Matrix, sample: Sample, tuning: Sample, tuning_bits: Callable[[], Array]
) -> list[Tree]:
    problem, step = job.problem, max(round(_LOOK / options.shrinkage), 1)

    def grow(among: Sample) -> Iterator[Tree]:
        times = (done * options.shrinkage for done in range(options.rounds))
        leaves = (
            min(int(2 ** np.clip(1 + (time - _SINGLE_TESTS) / _DOUBLING, 1, 10)), options.leaves) for time in times
        )
        for tree in descend(
            matrix, among, problem.task.settings.clauselength - 1, leaves, options.shrinkage, problem.random("trees")
        ):
            if job.stopped:
                raise StoppedError
            yield tree

    def progress(among: Sample, held_out: Sample, bits: Array, trees: list[Tree]) -> Iterator[float]:
        growing, scores = grow(among), np.full(bits.shape[1] * 64, prior(among))
        while more := list(islice(growing, step)):
            trees += more
            for tree in more:
                tree.add_to(scores, bits)
            yield loss(held_out, scores[: len(held_out.labels)])

    if np.count_nonzero(tuning.labels) >= _ENOUGH_POSITIVES:
        trees: list[Tree] = []
        looks = _best_look(progress(sample, tuning, tuning_bits(), trees))
        return trees[: looks * step]
    enough = problem.totals[0] >= LEAST_POSITIVES_TO_TUNE
    folds = inner_folds(problem.task.examples, problem.searched, INNER_FOLDS, problem.random_state) if enough else []
    runs = [
        progress(
            sample._replace(weights=sample.weights * ~held),
            sample._replace(weights=sample.weights * held),
            matrix.bits,
            [],
        )
        for held in (fold[sample.examples] for fold in folds)
    ]
    looks = _best_look(map(sum, zip(*runs, strict=True))) if runs else _UNTUNED // _LOOK
    return list(islice(grow(sample), looks * step))


def _best_look(losses: Iterator[float]) -> int:
    """It waits for trees of some size, since single tests see no interactions."""
    seen: list[float] = []
    for latest in losses:
        seen.append(latest)
        best = int(np.argmin(seen)) + 1
        if len(seen) >= best + _PATIENCE and len(seen) * _LOOK > _SINGLE_TESTS + 2 * _DOUBLING:
            break
    return best
