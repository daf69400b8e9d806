"""Keeps only a few clauses of a relation, by adding the one that helps most until there are enough."""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse

from gleaner.engine.compiled import Array
from gleaner.learners.graphs.answers import Answers
from gleaner.learners.graphs.draft import Draft
from gleaner.learners.graphs.setting import Setting
from gleaner.learners.graphs.weights import fit_effects
from gleaner.models.graph_model import COUNT_LEVELS

_DEVIATION = 4.0  # of a weight's prior. It is wide, since each clause stands for many that were left out
_ITERATIONS = 8  # per fit. Each starts from the one before
_SHORTLIST = 60  # clauses that a quick bound favours, whose gains are then worked out
_TRIED_WEIGHTS = np.array([-5, -1.5, 0.7, 2, 4, 6.5, 9])
_LEAST_GAIN = 1.5  # about what the best of the useless clauses gains by chance
_LENGTH_COST = 0.15  # per literal, since a short model is there to be read
_TRAIT_COST = 4  # a trait makes many answers a little likelier, and seldom brings one to the top
_MOST_FITS = 40  # for a longer model, several clauses are added between two fits


def shortened_weights(setting: Setting, draft: Draft, answers: Answers, most: int) -> Array:
    """Weights for the draft's columns that amount to at most so many clauses."""
    columns_of = _columns_of_clauses(draft)
    answers = replace(
        answers, matches=(answers.matches @ columns_of).tocsc(), traits=(answers.traits @ columns_of).tocsc()
    )
    is_right = np.zeros(len(answers.offsets))
    is_right[answers.firsts] = 1
    observed = answers.column_sums(is_right)
    costs = _costs(draft)
    chosen, weights = np.zeros(0, np.int64), np.zeros(0)
    while len(chosen) < most:
        probabilities = _only(answers, chosen).probabilities(weights)
        promises = _least_gains(setting, observed, answers.column_sums(probabilities)) / costs
        promises[chosen] = -1
        shortlist = np.argsort(-promises, kind="stable")[: min(_SHORTLIST, len(promises) - len(chosen))]
        gains, first_weights = _gains(setting, _only(answers, shortlist), probabilities, observed[shortlist])
        gains /= costs[shortlist]
        best = np.argsort(-gains, kind="stable")[: min(most // _MOST_FITS + 1, most - len(chosen))]
        best = best[gains[best] > _LEAST_GAIN]
        if not len(best):
            break
        chosen, weights = np.append(chosen, shortlist[best]), np.append(weights, first_weights[best])
        effects, centre = _DEVIATION * sparse.eye_array(len(chosen), format="csr"), np.zeros(len(chosen))
        weights = fit_effects(setting, _only(answers, chosen), effects, centre, weights / _DEVIATION, _ITERATIONS)
    return columns_of[:, chosen] @ weights


def _columns_of_clauses(draft: Draft) -> sparse.csc_array:
    """A chain's clause holds at its own level and at all those above."""
    levels = sparse.kron(sparse.eye_array(len(draft.chains)), sparse.csr_array(np.tri(COUNT_LEVELS)))
    traits = sparse.eye_array(len(draft.traits[0]) + len(draft.traits[1]))
    return sparse.block_diag([sparse.csr_array((draft.group_count, 0)), levels, traits], "csc", np.float32)


def _only(answers: Answers, clauses: Array) -> Answers:
    return replace(answers, matches=answers.matches[:, clauses], traits=answers.traits[:, clauses])


def _costs(draft: Draft) -> Array:
    """A clause's gain is divided by this."""
    of_chains = 1 + _LENGTH_COST * np.repeat(list(map(len, draft.chains)), COUNT_LEVELS)
    return np.append(of_chains, np.full(len(draft.traits[0]) + len(draft.traits[1]), _TRAIT_COST))


def _gains(setting: Setting, answers: Answers, probabilities: Array, observed: Array) -> tuple[Array, Array]:
    """How much the loss falls if each clause alone is added with the best of a few weights, and that weight."""
    rows = len(probabilities)
    by_query = sparse.csr_array((probabilities, np.arange(rows), np.append(answers.firsts, rows)))
    by_answer = sparse.csr_array(
        (probabilities, answers.trait_rows, by_query.indptr), (len(answers.firsts), answers.traits.shape[0])
    )
    shares = (by_query @ answers.matches + by_answer @ answers.traits).tocoo()  # that each clause matches, per query
    tried = _TRIED_WEIGHTS[_TRIED_WEIGHTS > 0] if setting.votes_only else _TRIED_WEIGHTS
    gains = []
    for weight in tried.tolist():
        totals = np.bincount(shares.col, np.log1p(shares.data.clip(0, 1) * math.expm1(weight)), len(observed))
        gains.append(weight * observed - totals - (weight / _DEVIATION) ** 2 / 2)
    return np.max(gains, axis=0), tried[np.argmax(gains, axis=0)]


def _least_gains(setting: Setting, observed: Array, expected: Array) -> Array:
    """How much the likelihood rises at least, if a clause is weighted to match as many right answers as it does."""
    observed, expected = observed + 1, np.maximum(expected, 0) + 1
    gains = observed * np.log(observed / expected) - (observed - expected)
    return gains * (observed > expected) if setting.votes_only else gains
