"""Forward selection for a weighted sum of clauses, under a sample's loss.

Each step adds the clauses that would lower the loss most if all the coefficients were fitted again, and then fits them.
"""

import numpy as np
from scipy import sparse

from gleaner.engine.compiled import Array
from gleaner.learners.logistic import INTERCEPT_PENALTY, hessian_matrix, regress
from gleaner.search.parts.sampling import Sample

_L2_PENALTY = 1.0  # on each clause's coefficient, which keeps it finite where a clause covers only one class
_LENGTH_COST = 0.05  # a gain is divided by 1 plus this much per literal, since short clauses are easier to read
# Exact gains need a dense matrix over the candidates, so a cheap estimate first picks a shortlist.
_SHORTLIST_SIZE = 150
_SHORTLIST_PER_ADDITION = 3
_SHORTLIST_SMOOTHING = 10.0  # added to the hessians in that estimate, so that rare clauses do not fill the list
_CLAUSES_PER_EXTRA_ADDITION = 30  # a step adds one clause, and one more per so many chosen, to save refits
_NEWTON_STEPS = 3  # per refit, which starts from coefficients that are nearly right
_LONGEST_STEP = 2  # in the margin. The quadratic approximation of the loss holds only nearby
_LEAST_GAIN = 0.01  # in log-likelihood. A clause that gains less is not worth reading
_LEAST_HESSIAN = 1e-9  # avoids a division by zero


class ForwardSelection:
    """`features` comes from `as_features`: row 0 is the intercept, and row n + 1 is the clause with `lengths[n]`."""

    def __init__(self, features: sparse.csr_array, lengths: Array, targets: Array, sample: Sample) -> None:
        self._features = features
        self._targets = targets
        self._weights = sample.weights
        self._loss = sample.loss
        self._lengths = np.append(0, lengths)
        self._costs = 1 + _LENGTH_COST * self._lengths
        self._chosen = [0]  # rows of the features
        self.coefficients = np.array([sample.prior])  # the intercept, and then one per chosen clause

    @property
    def clauses(self) -> list[int]:
        """The numbers of the chosen clauses, in the order in which they were chosen."""
        return [row - 1 for row in self._chosen[1:]]

    def grow_to(self, most: int) -> None:
        """Add clauses until there are `most`, or until none gains enough."""
        while len(self.clauses) < most:
            count = min(len(self._chosen) // _CLAUSES_PER_EXTRA_ADDITION + 1, most - len(self.clauses))
            added = self._best_additions(count)
            if not added:
                break
            self._add_and_refit(added)

    def _penalties(self) -> Array:
        return np.append(INTERCEPT_PENALTY, np.full(len(self.clauses), _L2_PENALTY))

    def _best_additions(self, count: int) -> list[int]:
        predictions = self._loss.predictions(self.coefficients @ self._features[self._chosen])
        gradients, hessians = self._loss.derivatives(self._targets, predictions, self._weights)
        sum_gradients = self._features @ gradients
        shortlist = self._shortlist(sum_gradients, hessians, _SHORTLIST_SIZE + _SHORTLIST_PER_ADDITION * count)
        hessian = self._hessian_after_refit(shortlist, hessians)
        return shortlist[_pick_greedily(sum_gradients[shortlist], hessian, self._costs[shortlist], count)].tolist()

    def _shortlist(self, sum_gradients: Array, hessians: Array, size: int) -> Array:
        """The rows that would gain most if only the intercept were fitted again."""
        sum_hessians = self._features @ hessians
        centred_hessians = np.abs(sum_hessians * (1 - sum_hessians / hessians.sum()))
        gains = sum_gradients**2 / (centred_hessians + _SHORTLIST_SMOOTHING) / self._costs
        # Rule out the rows that are chosen already, and any empty body, which would repeat the intercept.
        gains[self._chosen] = -1
        gains[self._lengths == 0] = -1
        return np.argsort(-gains, kind="stable")[: min(size, np.count_nonzero(gains >= 0))]

    def _hessian_after_refit(self, candidates: Array, hessians: Array) -> Array:
        """The candidates' hessian if the chosen coefficients adjust to them: the Schur complement of the chosen."""
        penalties = np.append(self._penalties(), np.full(len(candidates), _L2_PENALTY))
        whole = hessian_matrix(self._features[[*self._chosen, *candidates]], hessians, penalties)
        split = len(self._chosen)
        among_chosen = whole[:split, :split]
        between = whole[:split, split:]
        among_candidates = whole[split:, split:]
        return among_candidates - between.T @ np.linalg.solve(among_chosen, between)

    def _add_and_refit(self, added: list[int]) -> None:
        self._chosen += added
        self.coefficients = regress(
            self._features[self._chosen],
            self._targets,
            self._weights,
            self._penalties(),
            prior_means=np.zeros(len(self._chosen)),
            start=np.append(self.coefficients, np.zeros(len(added))),
            steps=_NEWTON_STEPS,
            loss=self._loss,
        )


def _pick_greedily(gradient: Array, hessian: Array, costs: Array, count: int) -> list[int]:
    """Up to `count` candidates, each the best under the quadratic loss once those before it have taken their steps."""
    picked: list[int] = []
    for _ in range(min(count, len(gradient))):
        diagonal = np.maximum(hessian.diagonal(), _LEAST_HESSIAN)
        steps = np.clip(gradient / diagonal, -_LONGEST_STEP, _LONGEST_STEP)
        gains = (gradient * steps - steps**2 * diagonal / 2) / costs
        gains[picked] = 0
        best = int(gains.argmax())
        if gains[best] < _LEAST_GAIN:
            break
        picked.append(best)
        gradient = gradient - hessian[best] * steps[best]
        hessian = hessian - np.outer(hessian[best], hessian[best]) / diagonal[best]
    return picked
