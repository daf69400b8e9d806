"""Fits the weights, so that each query's right answer gets the greatest share of a softmax over its answers.

Many columns have few matches, so their weights are not fitted one by one. They are sums of *effects*, and columns that
are alike share some. Each effect has a normal prior, whose deviation is the factor with which it enters the weights.
"""

import numpy as np
from scipy import optimize, sparse

from gleaner.engine.compiled import Array
from gleaner.learners.graphs.answers import Answers
from gleaner.learners.graphs.constants import SIZES
from gleaner.learners.graphs.draft import Draft, is_popularity
from gleaner.learners.graphs.setting import Setting
from gleaner.links.queries import SIDES
from gleaner.models.graph_model import COUNT_LEVELS, LONGEST_CHAIN

# The deviations. Each was the best of a few on the tuning links of three graphs.
_ALL_CONSTANTS, _SIZE, _KIND, _GROUP = 0.5, 0.3, 0.2, 0.08
_DIRECT_CHAIN, _CHAIN, _SLOPE, _LEVEL, _LENGTH = 3.0, 0.3, 0.08, 0.08, 0.3
_TRAIT, _OWN_COUNT, _POPULARITY = 0.15, 0.5, 0.4

# The priors are centred on this share of the earlier weights, which keeps what the earlier samples showed.
_KEPT_SHARE = 0.7
_TYPICAL_VARIANCE = 0.15  # of a column within a query, as a share of its mean square


def fitted_weights(setting: Setting, draft: Draft, answers: Answers, iterations: int) -> Array:
    effects = sparse.block_diag([_of_groups(draft), _of_chains(draft), *_of_traits(setting, draft)], "csr")
    centre = _KEPT_SHARE * np.array(draft.weights)
    return fit_effects(setting, answers, effects, centre, np.zeros(effects.shape[1]), iterations)


def fit_effects(
    setting: Setting, answers: Answers, effects: sparse.csr_array, centre: Array, first_sizes: Array, iterations: int
) -> Array:
    """The best weights of the form `centre + effects @ sizes`."""
    scales = _scales(answers, effects, centre + effects @ first_sizes)
    scaled = effects @ sparse.diags_array(scales)

    def loss_and_gradient(steps: Array) -> tuple[float, Array]:
        setting.check_stop()
        margins = answers.margins(centre + scaled @ steps)
        residuals, log_totals = answers.softmax(margins)
        residuals[answers.firsts] -= 1
        sizes = steps * scales
        loss = np.sum(log_totals - margins[answers.firsts], dtype=np.float64) + np.sum(sizes * sizes) / 2
        return float(loss), answers.column_sums(residuals) @ scaled + sizes * scales

    best = optimize.minimize(
        loss_and_gradient,
        first_sizes / scales,
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(0, np.inf) if setting.votes_only else None,
        options={"maxiter": iterations, "maxcor": 6},
    )
    return centre + scaled @ best.x


def _scales(answers: Answers, effects: sparse.csr_array, weights: Array) -> Array:
    """Units in which the loss curves about alike along every effect, so that few iterations are needed."""
    importances = answers.probabilities(weights) / 2
    importances[answers.firsts] += 0.5
    of_answer = np.bincount(answers.trait_rows, importances, answers.traits.shape[0])
    squares = importances @ answers.matches.power(2) + of_answer @ answers.traits
    return 1 / np.sqrt(1 + _TYPICAL_VARIANCE * squares @ effects.power(2))


def _repeated(count: int, block: Array) -> sparse.csr_array:
    """The same effects for each of so many sets of columns, apart."""
    return sparse.kron(sparse.eye_array(count), sparse.csr_array(block), "csr")


def _of_groups(draft: Draft) -> sparse.csr_array:
    kinds = draft.group_count // SIZES
    shared = np.tile(np.column_stack([np.full(SIZES, _ALL_CONSTANTS), _SIZE * np.eye(SIZES)]), (kinds, 1))
    own = _repeated(kinds, np.column_stack([np.full(SIZES, _KIND), _GROUP * np.eye(SIZES)]))
    return sparse.hstack([sparse.csr_array(shared), own], "csr")


def _of_chains(draft: Draft) -> sparse.csr_array:
    lengths, levels = np.array(list(map(len, draft.chains))), np.arange(COUNT_LEVELS)
    has_any = sparse.kron(sparse.diags_array(np.where(lengths < 2, _DIRECT_CHAIN, _CHAIN)), np.ones((COUNT_LEVELS, 1)))
    has_more = _repeated(len(lengths), np.column_stack([_SLOPE * levels, _LEVEL * np.tri(COUNT_LEVELS)[:, 1:]]))
    by_length = np.kron(lengths[:, None] == np.arange(2, LONGEST_CHAIN + 1), np.column_stack([levels**0, levels]))
    return sparse.hstack([has_any, has_more, sparse.csr_array(_LENGTH * by_length)], "csr")


def _of_traits(setting: Setting, draft: Draft) -> list[sparse.csr_array]:
    blocks = []
    for side in SIDES:
        counts_own = is_popularity(setting, draft.relation, side)[draft.traits[side]]
        own = sparse.diags_array(np.where(counts_own, _OWN_COUNT, _TRAIT), shape=(len(counts_own),) * 2)
        blocks.append(sparse.hstack([own, sparse.csr_array(_POPULARITY * counts_own[:, None])], "csr"))
    return blocks
