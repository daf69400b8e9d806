"""Early stopping: keep the number of trees that has the least loss on held-out examples.

The first trees are stumps, with one test each, and later trees are larger. So one stop also chooses the trees' size.
Progress is measured in rounds times the learning rate, so that the schedule suits any learning rate.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.learners.boosting.options import BoostOptions, FixedRoundsOptions
from gleaner.metrics.losses import LOGISTIC
from gleaner.search.job import Job
from gleaner.search.parts.descent import Regularization, Tree, boost_trees
from gleaner.search.parts.sampling import Sample
from gleaner.search.parts.trees import PartMatrix
from gleaner.support.stopping import StoppedError
from gleaner.task.folds import INNER_FOLDS, LEAST_POSITIVES_TO_TUNE, inner_folds

# These are amounts of progress. At the default learning rate, one unit is ten rounds.
_STUMPS_UNTIL = 15  # a small task should be able to stop before its trees are large enough to overfit
_LEAVES_DOUBLE_EVERY = 8
_VALIDATE_EVERY = 5  # validating more often stops more exactly, and takes longer
_LEAST_GROWTH = 2 * _LEAVES_DOUBLE_EVERY  # before a stop. Stumps see no interactions, so larger trees get a try
_STOP_WITHOUT_VALIDATION = 50  # for a task with too few positives to hold any out

# A forecast's parts are thresholds of many noisy aggregates that say nearly the same, so its trees should average them.
_FEWEST_OFFERED_IN_FORECAST = 100
_L2_PER_RARE_EXAMPLE = 0.02
_MOST_L2 = 30.0

_MOST_DOUBLINGS = 10  # 1,024 leaves, the most that the options allow
_PATIENCE = 4  # validations without a new least loss. More wait out a plateau, and grow more trees in vain
_STEPS_OF_SHIFT = 3  # of Newton's method, to fit a forecast's intercept to the held-out examples
_LEAST_TUNING_POSITIVES = 200  # with fewer, the loss on the tuning examples is noisy, and inner folds decide


@dataclass
class EarlyStopping:
    job: Job
    options: BoostOptions
    matrix: PartMatrix  # which parts hold for which examples of `sample`
    sample: Sample  # of the searched examples

    def best_trees(self, tuning: Sample, prove_parts: Callable[[Sample], Array]) -> list[Tree]:
        """Boost on the sample, up to the best round. `prove_parts` gives the parts' bits for another sample."""
        if isinstance(self.options, FixedRoundsOptions):
            return list(self._grow(self.sample))
        if np.count_nonzero(tuning.labels) >= _LEAST_TUNING_POSITIVES:
            trees: list[Tree] = []
            losses = self._validation_losses(self.sample, tuning, prove_parts(tuning), grown=trees)
            validations = _validations_to_least_loss(losses, self._stumps_until + _LEAST_GROWTH)
            return trees[: validations * self._rounds_per_validation]
        rounds = self._validations_by_inner_folds() * self._rounds_per_validation
        return list(islice(self._grow(self.sample), rounds))

    @property
    def _is_forecast(self) -> bool:
        return self.job.problem.task.history.date is not None

    @property
    def _stumps_until(self) -> float:
        """A forecast's trees are held back by their regularization instead."""
        return 0 if self._is_forecast else _STUMPS_UNTIL

    @property
    def _regularization(self) -> Regularization:
        if not self._is_forecast:
            return Regularization()
        positives, negatives = self.job.problem.totals
        rarer = min(positives, negatives or positives)  # a quantity has no negatives
        return Regularization(float(np.clip(_L2_PER_RARE_EXAMPLE * rarer, 1, _MOST_L2)), _FEWEST_OFFERED_IN_FORECAST)

    @property
    def _rounds_per_validation(self) -> int:
        return max(round(_VALIDATE_EVERY / self.options.shrinkage), 1)

    def _validations_by_inner_folds(self) -> int:
        """Boost without each inner fold, side by side, and stop by the sum of the losses on those folds."""
        problem = self.job.problem
        folds = []
        if problem.totals[0] >= LEAST_POSITIVES_TO_TUNE:
            folds = inner_folds(problem.task.examples, problem.searched, INNER_FOLDS, problem.random_state)
        if not folds:
            return _STOP_WITHOUT_VALIDATION // _VALIDATE_EVERY
        losses_per_fold = []
        for fold in folds:
            # A weight of 0 leaves an example out, so all the folds can share one matrix.
            in_fold = fold[self.sample.examples]
            training = self.sample._replace(weights=self.sample.weights * ~in_fold)
            validation = self.sample._replace(weights=self.sample.weights * in_fold)
            losses_per_fold.append(self._validation_losses(training, validation, self.matrix.bits, grown=[]))
        totals = (sum(losses) for losses in zip(*losses_per_fold, strict=True))
        return _validations_to_least_loss(totals, self._stumps_until + _LEAST_GROWTH)

    def _validation_losses(
        self, training: Sample, validation: Sample, validation_bits: Array, grown: list[Tree]
    ) -> Iterator[float]:
        """The loss after each batch of rounds. Trees are grown only as losses are asked for, and added to `grown`."""
        trees = self._grow(training)
        margins = np.full(validation_bits.shape[1] * 64, training.prior)  # one for every bit of every word
        while batch := list(islice(trees, self._rounds_per_validation)):
            grown.extend(batch)
            for tree in batch:
                tree.add_to(margins, validation_bits)
            yield self._loss(validation, margins[: len(validation.labels)])

    def _loss(self, validation: Sample, margins: Array) -> float:
        """Positives may be commoner in one period than in another. That must not hide how well the trees rank."""
        examples = self.job.problem.task.examples
        if examples.times is not None and not examples.is_quantity:
            for _ in range(_STEPS_OF_SHIFT):
                predicted = LOGISTIC.predictions(margins)
                gradients, hessians = LOGISTIC.derivatives(validation.targets, predicted, validation.weights)
                margins = margins + np.clip(gradients.sum() / (hessians.sum() + 1), -1, 1)
        return validation.total_loss(margins)

    def _grow(self, training: Sample) -> Iterator[Tree]:
        problem = self.job.problem
        body_length = problem.task.settings.clauselength - 1
        leaves = map(self._leaves_in_round, range(self.options.rounds))
        shrinkage, random = self.options.shrinkage, problem.random("trees")
        for tree in boost_trees(self.matrix, training, body_length, leaves, shrinkage, random, self._regularization):
            if self.job.stopped:
                raise StoppedError
            yield tree

    def _leaves_in_round(self, number: int) -> int:
        progress = number * self.options.shrinkage
        doublings = np.clip(1 + (progress - self._stumps_until) / _LEAVES_DOUBLE_EVERY, 1, _MOST_DOUBLINGS)
        return min(int(2**doublings), self.options.leaves)


def _validations_to_least_loss(losses: Iterator[float], earliest_stop: float) -> int:
    """Read losses until they have stopped falling, and count those up to and including the least."""
    seen: list[float] = []
    for latest in losses:
        seen.append(latest)
        best = int(np.argmin(seen)) + 1
        if len(seen) >= best + _PATIENCE and len(seen) * _VALIDATE_EVERY > earliest_stop:
            break
    return best
